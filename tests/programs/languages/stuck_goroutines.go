// Goroutines that wait at known places. For each line of input it prints Go's own dump of them.
package main

import (
	"bufio"
	"fmt"
	"os"
	"runtime"
	"sync"
	"time"
)

var (
	never = make(chan int)
	held  sync.Mutex
)

func receive() { <-never }

//go:noinline
func worker() { receive() }

func send(to chan int) { to <- 1 }

func choose() {
	select {
	case <-never:
	case <-make(chan int):
	}
}

//go:noinline
func descend(depth int) {
	if depth == 0 {
		held.Lock()
	}
	descend(depth - 1)
}

func listen() {
	pipe, kept, _ := os.Pipe()
	defer kept.Close()
	pipe.Read(make([]byte, 1))
}

func main() {
	held.Lock()
	workers := 50
	if len(os.Args) > 1 {
		fmt.Sscan(os.Args[1], &workers)
	}
	for i := 0; i < workers; i++ {
		go worker()
	}
	go send(make(chan int))
	go choose()
	go descend(20)
	go listen()
	go time.Sleep(time.Hour)
	fmt.Println("ready")
	for input := bufio.NewScanner(os.Stdin); input.Scan(); {
		dump := make([]byte, 1<<20)
		fmt.Printf("%s\nend\n", dump[:runtime.Stack(dump, true)])
	}
}
