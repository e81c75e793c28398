// The longest stretch that two texts share.
package main

import "fmt"

type match struct{ a, b, size int }

func longest(left, right string) (match, int) {
	rows, columns, pairs, hits, run, i, j := len(left), len(right), 0, 0, 0, 0, 0
	previous, current := make([]int, 64), make([]int, 64)
	best, letter := match{}, byte(0)
	for i = 0; i < rows; i++ {
		letter = left[i] // @start
		for j = 0; j < columns; j++ {
			pairs, run = pairs+1, 0
			if letter == right[j] {
				run, hits = previous[j]+1, hits+1
			}
			current[j+1] = run
			if run > best.size {
				best = match{i - run + 1, j - run + 1, run}
			}
		}
		copy(previous, current)
	}
	return best, hits + pairs
}

func main() {
	fmt.Println(longest("the quick brown fox jumps over the lazy dog", "the quack brawn fix jumps over a hazy log"))
}
