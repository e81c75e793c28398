package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

type Address struct{ floor, zip int }

type Customer struct {
	age     int
	address Address
}

type Order struct {
	id       int
	customer *Customer
}

func main() {
	where, _ := strconv.Atoi(os.Args[1])
	numbers := make([]int, 100000)
	for index := range numbers {
		numbers[index] = index
	}
	order := Order{1, &Customer{30, Address{2, 1000}}}
	text := strings.Repeat("x", 1000000)
	numbers[where] = -1                          // @element
	order.customer.address.zip = 2000            // @field
	fmt.Println(numbers[0], order.id, len(text)) // @done
}
