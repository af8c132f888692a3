// Calls C, so the system's linker puts it together. It waits under an inlined function.
package main

// static int twice(int n) { return 2 * n; }
import "C"

import (
	"os"
	"syscall"
)

//go:noinline
func read() {
	os.Stdout.WriteString("ready\n")
	syscall.Read(0, make([]byte, 1)) // line: read
}

func inlined() {
	read() // line: inlined
}

func main() {
	syscall.RawSyscall(syscall.SYS_PRCTL, 0x59616d61, ^uintptr(0), 0) // PR_SET_PTRACER_ANY
	inlined()                                                         // line: main
	os.Exit(int(C.twice(21)) - 42)
}
