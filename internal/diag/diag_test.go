package diag

import "testing"

func TestListSortsAndDropsRepeats(t *testing.T) {
	var l List
	l.Warnf(Pos{"b.go", 10, 2}, "odd")
	if l.Err() != nil {
		t.Fatal("a warning alone is an error")
	}
	l.Errorf(Pos{"b.go", 9, 0}, "bad")
	l.Errorf(Pos{"b.go", 9, 0}, "bad")
	l.Add(Diagnostic{Path: "spec.x", Message: "unknown", Suggestion: "remove it"})
	want := "spec.x: unknown; remove it\nb.go:9: bad\nb.go:10:2: warning: odd"
	if got := l.Err().Error(); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNearest(t *testing.T) {
	for word, want := range map[string]string{"inclde": "include", "DOMAIN": "domain", "zebra": "", "bat": "cat"} {
		if got := Nearest(word, []string{"include", "hat", "domain", "cat"}); got != want {
			t.Errorf("Nearest(%q) = %q, want %q", word, got, want)
		}
	}
}
