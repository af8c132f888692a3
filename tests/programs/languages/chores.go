// Usage: chores ROUNDS. Computes, sleeps, writes, allocates, and waits for a mutex.
package main

import (
	"fmt"
	"os"
	"strconv"
	"sync"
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

func rest() {
	time.Sleep(20 * time.Millisecond)
}

func save() {
	os.WriteFile("/dev/null", kept[0], 0)
}

func keep() {
	kept = append(kept, make([]byte, 1<<20))
}

func contend() {
	mutex.Lock()
	rest()
	mutex.Unlock()
}

func main() {
	fmt.Println("ready")
	for rounds, _ := strconv.Atoi(os.Args[1]); rounds > 0; rounds-- {
		compute()
		keep()
		save()
		go contend()
		contend()
	}
}
