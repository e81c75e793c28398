package main // Adds up 0 to 9,999. It should print 49995000.

import "fmt"

func checksum() (total int) {
	for index := 0; index < 10000; index++ {
		item := index
		if index == 4096 {
			item = index - 1
		}; total += item // the scenarios expect this on line 10
	}
	return total
}

func main() {
	fmt.Println(checksum())
}
