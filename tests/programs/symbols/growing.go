// Recurses deep enough that the stack must grow, which restarts the function that noticed.
package main

import (
	"fmt"
	"os"
	"syscall"
)

//go:noinline
func descend(depth int) int {
	var ballast [64]int
	ballast[depth%64] = depth
	if depth == 0 {
		return 0
	}
	return descend(depth-1) + ballast[depth%7]
}

//go:noinline
func waitForInput() {
	const setPtracer = 0x59616d61
	syscall.RawSyscall(syscall.SYS_PRCTL, setPtracer, ^uintptr(0), 0)
	fmt.Println("ready")
	syscall.Read(0, make([]byte, 1))
}

func main() {
	descend(299)
	if len(os.Args) > 1 {
		waitForInput()
	}
}
