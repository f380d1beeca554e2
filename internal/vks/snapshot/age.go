package snapshot

import "time"

// FreshDays is how old a snapshot may be. A refresh that finds nothing new renews it on the last of them.
const FreshDays = 7

// Today is the value of Record.Taken for a snapshot that is taken now.
func Today() string { return time.Now().UTC().Format(time.DateOnly) }

// Age reads such a value. It gives the zero Time and no days for any other text.
func Age(recorded string) (taken time.Time, days int) {
	taken, err := time.Parse(time.DateOnly, recorded)
	if err != nil {
		return time.Time{}, 0
	}
	return taken, int(time.Since(taken) / (24 * time.Hour))
}
