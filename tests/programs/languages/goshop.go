// The cookbook's example in Go, with a fault for each recipe.
package main

import (
	"fmt"
	"os"
	"strconv"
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

//go:noinline
func sell() {
	stock.Lock()
	for i := 0; i < 50; i++ {
		go reserveItem()
	}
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
		sell()
	case "receipts":
		for i := 0; i < count; i++ {
			printReceipt()
		}
		fmt.Println(len(receipts), "receipts")
	}
}
