// An HTTP server that its own clients keep busy, with much garbage, until its input ends.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
)

type order struct {
	Lines map[string][]int
}

func shop(out http.ResponseWriter, _ *http.Request) {
	made := order{map[string][]int{}}
	for i := 0; i < 200; i++ {
		made.Lines[fmt.Sprint(i)] = make([]int, 10)
	}
	json.NewEncoder(out).Encode(made)
}

func browse(address string) {
	for {
		answer, err := http.Get("http://" + address)
		var got order
		if err != nil || json.NewDecoder(answer.Body).Decode(&got) != nil || len(got.Lines) != 200 {
			panic(err)
		}
		io.Copy(io.Discard, answer.Body)
		answer.Body.Close()
	}
}

func main() {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go http.Serve(listener, http.HandlerFunc(shop))
	go browse(listener.Addr().String())
	go browse(listener.Addr().String())
	fmt.Println("ready")
	io.Copy(io.Discard, os.Stdin)
}
