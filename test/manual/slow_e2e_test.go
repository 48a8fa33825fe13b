//go:build e2e

// Suite: manual

package manual

import "testing"

func TestSlowPages(t *testing.T) {
	shared := newWorld(t, newMirror(t, "aws", "azurerm", "google"))
	for _, page := range pages(t) {
		if w := walks[page.Path]; w.slow {
			t.Run(page.Path, func(t *testing.T) { newReader(t, shared, page).follow(w) })
		}
	}
}
