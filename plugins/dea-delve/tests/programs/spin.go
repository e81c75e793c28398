package main

import (
	"fmt"
	"time"
)

func tick(ticks int) int {
	return ticks + 1 // @tick
}

func spin() int {
	ticks := 0
	running := 1
	fmt.Println("spinning")
	for running != 0 {
		ticks = tick(ticks) // @loop
		time.Sleep(2 * time.Millisecond)
	}
	return 7
}

func main() {
	result := spin()    // @spin
	fmt.Println(result) // @after
}
