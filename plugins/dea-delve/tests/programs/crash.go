package main

import "fmt"

func fetch(table []int, slot int) int {
	return table[slot] // @fault
}

func main() {
	fmt.Println("before")
	fmt.Println(fetch(nil, 4)) // @call
}
