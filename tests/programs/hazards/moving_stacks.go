// Goroutines whose stacks grow and move, under a collector and preemption by signal.
// It follows the protocol of hazard.h.
package main

import (
	"fmt"
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

const workers, depth = 4, 100

//go:noinline
func tick() {
	syscall.Getppid()
}

//go:noinline
func descend(levels int) int {
	if levels == 0 {
		runtime.GC()
		return 0
	}
	var padding [64]int
	padding[levels%len(padding)] = 1
	tick()
	return descend(levels-1) + padding[levels%len(padding)]
}

func checkpoint(name string) byte {
	const setPtracer, anyProcess = 0x59616d61, ^uintptr(0)
	syscall.RawSyscall(syscall.SYS_PRCTL, setPtracer, anyProcess, 0)
	fmt.Println(name)
	var input [1]byte
	os.Stdin.Read(input[:])
	return input[0]
}

func run() {
	var results [workers]int
	var group sync.WaitGroup
	for i := range results {
		group.Add(1)
		go func(result *int) {
			defer group.Done()
			*result = descend(depth)
		}(&results[i])
	}
	group.Wait()
	fmt.Println(results)
	fmt.Fprintln(os.Stderr, "ticks", workers*depth)
}

func main() {
	// The first timer opens descriptors, and the runtime could set one at any moment.
	time.Sleep(time.Microsecond)
	checkpoint("ready")
	run()
	for checkpoint("done") == '+' {
		run()
	}
}
