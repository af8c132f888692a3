// Goroutines that wait, change threads and grow their stacks inside a call.
package main

import (
	"os"
	"sync"
	"syscall"
	"time"
)

const workers, rounds = 8, 5

//go:noinline
func grow(levels int) int {
	var padding [100]int
	padding[levels] = 1
	if levels > 0 {
		return grow(levels-1) + padding[levels/2]
	}
	time.Sleep(20 * time.Millisecond)
	return 0
}

//go:noinline
func handle(worker int, name string, items []int) int {
	syscall.Getppid()
	return worker + len(name) + len(items) + cap(items) + items[0] + int(name[0]) - 'p' + grow(30)
}

//go:noinline
func scale(factor float64, count int16) float64 {
	return factor * float64(count)
}

//go:noinline
func forever(started *sync.WaitGroup) {
	started.Done()
	select {}
}

func main() {
	var group sync.WaitGroup
	group.Add(workers + 1)
	go forever(&group)
	for worker := 0; worker < workers; worker++ {
		go func(worker int) {
			for i := 0; i < rounds; i++ {
				handle(100*worker, "pears", make([]int, 2, 3))
			}
			group.Done()
		}(worker)
	}
	group.Wait()
	os.Exit(int(scale(1.5, -2)) + 3)
}
