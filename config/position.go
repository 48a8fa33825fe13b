package config

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/graft-k8s/graft/internal/diag"
)

// place is the keys and list indexes that lead to a value in the file.
type place []string

func (p place) key(keys ...string) place { return slices.Concat(p, keys) }
func (p place) index(i int) place        { return p.key(strconv.Itoa(i)) }
func (p place) id() string               { return strings.Join(p, "\x00") }

func (p place) String() string {
	var b strings.Builder
	for i, key := range p {
		if _, err := strconv.Atoi(key); err == nil {
			b.WriteString("[" + key + "]")
			continue
		}
		if i > 0 {
			b.WriteByte('.')
		}
		b.WriteString(key)
	}
	return b.String()
}

// positions holds where each place is written, by its id.
type positions map[string]diag.Pos

// Errorf describes a fault in the setting that keys lead to (a list index is a key too).
// Its position is that of the setting, or of the nearest one around it that the file has.
func (c *Config) Errorf(keys []string, format string, args ...any) diag.Diagnostic {
	d := diag.Diagnostic{Pos: diag.Pos{File: c.File}, Path: place(keys).String(), Message: fmt.Sprintf(format, args...)}
	for n := len(keys); n > 0; n-- {
		if pos, ok := c.positions[place(keys[:n]).id()]; ok {
			d.Pos = pos
			break
		}
	}
	return d
}
