package config

import (
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
)

// keyPath is the keys and list indexes that lead to a value in the file.
type keyPath []string

func (p keyPath) key(keys ...string) keyPath { return slices.Concat(p, keys) }
func (p keyPath) index(i int) keyPath        { return p.key(strconv.Itoa(i)) }
func (p keyPath) id() string                 { return strings.Join(p, "\x00") }

// positions holds where each setting is written, by its id.
type positions map[string]diag.Pos

// Position returns where the setting that keys lead to is written; a list's index is a key too. For a setting that
// the file does not have it returns the nearest one around it. If there is none, line and column are zero.
func (c *Config) Position(keys ...string) (file string, line, column int) {
	for n := len(keys); n > 0; n-- {
		if pos, ok := c.positions[keyPath(keys[:n]).id()]; ok {
			return pos.File, pos.Line, pos.Column
		}
	}
	return c.File, 0, 0
}
