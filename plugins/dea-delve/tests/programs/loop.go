package main

import "fmt"

func checksum(count int) int {
	total, item := 0, 0 // @first
	for index := 0; index < count; index++ {
		item = index * 2 // @double
		// @comment
		total += item // @add
	}
	return total // @return
}

func main() {
	result := checksum(60) // @call
	fmt.Println(result)    // @print
}
