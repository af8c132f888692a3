// As troubles.c.
package main

import (
	"fmt"
	"net"
	"os"
	"sort"
	"sync"
	"time"
)

var accounts, ledger sync.Mutex
var both sync.WaitGroup

//go:noinline
func rankPlayers() {
	scores := make([]int, 20000)
	for i := range scores {
		scores[i] = i * 7919 % 10007
	}
	sort.Ints(scores)
}

//go:noinline
func updateCache() {
	accounts.Lock()
	time.Sleep(5 * time.Millisecond)
	accounts.Unlock()
}

//go:noinline
func deposit() {
	accounts.Lock()
	both.Done()
	both.Wait()
	ledger.Lock()
}

//go:noinline
func audit() {
	ledger.Lock()
	both.Done()
	both.Wait()
	accounts.Lock()
}

//go:noinline
func retryLater() {
	time.Sleep(50 * time.Millisecond)
}

//go:noinline
func askDatabase() {
	server, _ := net.Listen("tcp", "127.0.0.1:0")
	connection, _ := net.Dial("tcp", server.Addr().String())
	connection.Read(make([]byte, 1))
	server.Close()
}

//go:noinline
func pushOrder(orders, replies chan int) {
	orders <- 1
	<-replies
}

//go:noinline
func pushReply(orders, replies chan int) {
	replies <- 1
	<-orders
}

//go:noinline
func flushMetrics() {
	time.Sleep(time.Hour)
}

func repeat(count int, work func()) {
	for ; count > 0; count-- {
		go func() {
			for {
				work()
			}
		}()
	}
}

func main() {
	jobs := make(chan int)
	repeat(20, func() { <-jobs })
	switch os.Args[1] {
	case "compute":
		repeat(1, rankPlayers)
	case "convoy":
		repeat(8, updateCache)
	case "sleep":
		repeat(1, retryLater)
	case "backend":
		repeat(1, askDatabase)
		repeat(1, flushMetrics)
	case "channel":
		orders, replies := make(chan int), make(chan int)
		go pushOrder(orders, replies)
		go pushReply(orders, replies)
	case "deadlock":
		both.Add(2)
		go deposit()
		go audit()
	}
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	fmt.Println("ready")
	listener.Accept()
}
