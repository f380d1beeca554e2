package manifest

import "strings"

// Nearest returns the candidate that word is most likely a slip for, or "".
func Nearest(word string, candidates []string) (nearest string) {
	const longest = 100
	if len(word) > longest {
		return ""
	}
	least := max(2, len(word)/3) + 1
	for _, candidate := range candidates {
		if edits := distance(strings.ToLower(word), strings.ToLower(candidate)); edits < least {
			nearest, least = candidate, edits
		}
	}
	return nearest
}

// distance counts the bytes to insert, remove or replace.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
