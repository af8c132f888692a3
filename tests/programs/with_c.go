// Has C code linked in front of its own, so that Go's text does not begin where .text does.
package main

// static int square(int n) { return n * n; }
import "C"

//go:noinline
func squareInC(n int) int {
	return int(C.square(C.int(n)))
}

func main() {
	sum := 0
	for n := 0; n < 100; n++ {
		sum += squareInC(n)
	}
	println(sum)
}
