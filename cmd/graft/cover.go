//go:build cover

package main

import (
	"os"
	"runtime/coverage"
	"time"
)

// Go writes a program's counts of coverage when it exits, but tests kill graft. With this, a graft that is built for
// `make cover` loses only the counts of its last second.
func init() {
	go func() {
		for range time.Tick(time.Second) {
			if coverage.WriteCountersDir(os.Getenv("GOCOVERDIR")) != nil {
				return
			}
		}
	}()
}
