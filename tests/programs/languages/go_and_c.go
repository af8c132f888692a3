// Go calls C, which calls back, twice over. The innermost C then waits, or with an argument spins.
package main

/*
#include <unistd.h>

extern void goBack(int);

__attribute__((noinline)) static int c_innermost(int spins)
{
	write(1, "ready\n", 6);
	for (volatile int turn = 0; spins;)
		turn++;
	return pause() + 1;
}

__attribute__((noinline)) static int c_relay(int depth)
{
	goBack(depth);
	return getpid() + 1;
}
*/
import "C"
import "os"

//export goBack
func goBack(depth C.int) {
	if depth == 0 {
		C.c_innermost(C.int(len(os.Args) - 1))
	}
	C.c_relay(depth - 1)
}

func main() {
	C.c_relay(1)
}
