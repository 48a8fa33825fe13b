package problem

import (
	"regexp"
	"strings"
)

var (
	// moment matches a time, with or without its date, and a duration.
	moment = regexp.MustCompile(`(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?|\b(\d+(\.\d+)?(ms|µs|h|m|s))+\b`)
	// serial matches what may be an ID or a client's port. An HTTP status is too short for it.
	serial = regexp.MustCompile(`[0-9A-Za-z+/]{24,}=*|\b[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}\b|` +
		`\b[0-9a-f]{8,}\b|\b[0-9A-Z]{12,}\b|:\d+->`)
)

// Gist returns a message without what differs from one try to the next, such as times and the IDs of requests.
// Failures with an equal gist count as the same.
func Gist(message string) string {
	return serial.ReplaceAllStringFunc(moment.ReplaceAllString(message, "…"), func(word string) string {
		if random(word) {
			return "…"
		}
		return word
	})
}

// random tells an ID from a long name or a path, which have few digits.
func random(word string) bool {
	digits := len(word) - len(strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, word))
	return digits*16 >= len(word)
}
