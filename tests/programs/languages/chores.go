// For each byte of input: computes, sleeps, writes, allocates, and waits for a mutex.
package main

import (
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

var (
	kept  [][]byte
	total int
	mutex sync.Mutex
)

func compute() {
	for end := time.Now().Add(30 * time.Millisecond); time.Now().Before(end); {
		for i := 0; i < 10000; i++ {
			total += i
		}
	}
}

// It keeps its thread, as time.Sleep would not.
func rest() {
	syscall.Nanosleep(&syscall.Timespec{Nsec: 20e6}, nil)
}

func save() {
	os.WriteFile("/dev/null", kept[0], 0)
}

func keep() {
	kept = append(kept, make([]byte, 4<<20))
}

func contend() {
	mutex.Lock()
	rest()
	mutex.Unlock()
}

func main() {
	fmt.Println("ready")
	for {
		if count, _ := os.Stdin.Read(make([]byte, 1)); count == 0 {
			return
		}
		compute()
		keep()
		save()
		go contend()
		contend()
		fmt.Println("done")
	}
}
