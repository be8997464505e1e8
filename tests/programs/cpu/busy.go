// Spins in a function that has a frame, in a goroutine of its own.
package main

var sink int

//go:noinline
func spin(rounds int) {
	for i := 0; i < rounds; i++ {
		sink += i
	}
	if sink == 1 {
		println(sink)
	}
}

//go:noinline
func work() {
	spin(500000)
}

func main() {
	done := make(chan bool)
	go func() {
		for i := 0; i < 200; i++ {
			work()
		}
		done <- true
	}()
	<-done
}
