package main

import (
	"fmt"
	"sync"
)

var started, met, done sync.WaitGroup

func work(worker int) int {
	defer done.Done()
	started.Done()
	started.Wait()
	share := worker * 10 // @work
	met.Done()           // @meet
	met.Wait()
	return share
}

func main() {
	started.Add(3)
	met.Add(3)
	done.Add(3)
	for worker := 1; worker <= 3; worker++ {
		go work(worker)
	}
	done.Wait()
	fmt.Println("joined")
}
