// The cookbook's example in Go, with a fault for each recipe.
package main

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"
)

var (
	stock    sync.Mutex
	receipts [][]byte
)

//go:noinline
func findCustomer(customers []int, id int) bool {
	for _, customer := range customers {
		if customer == id {
			return true
		}
	}
	return false
}

//go:noinline
func importOrders(count int) {
	var customers []int
	for id := 0; id < count; id++ {
		if !findCustomer(customers, id) {
			customers = append(customers, id)
		}
	}
}

//go:noinline
func reserveItem() {
	stock.Lock()
	defer stock.Unlock()
}

func allWait() bool {
	dump := make([]byte, 1<<20)
	return !strings.Contains(string(dump[:runtime.Stack(dump, true)]), "[runnable]")
}

//go:noinline
func sell() {
	stock.Lock()
	for i := 0; i < 50; i++ {
		go reserveItem()
	}
	for !allWait() {
		time.Sleep(time.Millisecond)
	}
	fmt.Println(os.Getpid())
	os.Stdout.Close()
	time.Sleep(time.Hour)
}

//go:noinline
func printReceipt() {
	receipts = append(receipts, make([]byte, 64<<10))
}

func main() {
	count, _ := strconv.Atoi(os.Args[len(os.Args)-1])
	switch os.Args[1] {
	case "import":
		importOrders(count)
	case "sell":
		background := exec.Command(os.Args[0], "sell-here")
		background.Stdout = os.Stdout
		background.Start()
	case "sell-here":
		sell()
	case "receipts":
		for i := 0; i < count; i++ {
			printReceipt()
		}
		fmt.Println(len(receipts), "receipts")
	}
}
