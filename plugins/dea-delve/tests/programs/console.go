package main

import (
	"bufio"
	"fmt"
	"os"
)

func describe() {
	for _, argument := range os.Args[1:] {
		fmt.Printf("arg [%s]\n", argument)
	}
	folder, _ := os.Getwd()
	input, _ := os.Stdin.Stat()
	terminal := 0
	if input.Mode()&os.ModeCharDevice != 0 {
		terminal = 1
	}
	fmt.Printf("env [%s]\ncwd [%s]\ntty [%d]\n", os.Getenv("DEA_SAMPLE"), folder, terminal)
	fmt.Fprintln(os.Stderr, "complaint")
}

var input = bufio.NewReader(os.Stdin)

func main() {
	describe()
	lines := 0
	for {
		fmt.Print("name? ")
		line, _ := input.ReadString('\n') // @read
		if line == "" {
			break
		}
		lines += 1 // @count
		fmt.Print("hello ", line)
	}
	os.Exit(lines)
}
