package main

import "fmt"

func square(n int) int {
	product := n * n // @square
	return product
}

func add(a, b int) int {
	return a + b // @add
}

func descend(level int) int {
	if level == 0 {
		return 0 // @bottom
	}
	return descend(level-1) + 1 // @recurse
}

func main() {
	side := 3                         // @side
	area := square(side)              // @area
	both := add(square(2), square(5)) // @both
	fmt.Println(area)                 // @library
	depth := descend(990)             // @descend
	fmt.Println(both + depth)         // @last
}
