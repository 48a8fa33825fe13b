package progress

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTask(t *testing.T) {
	for name, c := range map[string]struct {
		total int
		takes time.Duration
		want  string
	}{
		"quick work is silent": {10, 900 * time.Millisecond, ""},
		"counted":              {10, 7 * time.Second, "writing: 3 of 10 (1s)\nwriting: 3 of 10 (6s)\n"},
		"not counted":          {0, 2 * time.Second, "writing (1s)\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var out strings.Builder
				task := Start(To(t.Context(), &out), "writing", c.total)
				task.Add(3)
				time.Sleep(c.takes)
				task.Done()
				task.Done()
				time.Sleep(time.Minute)
				if out.String() != c.want {
					t.Errorf("got %q, want %q", out.String(), c.want)
				}
			})
		})
	}
}
