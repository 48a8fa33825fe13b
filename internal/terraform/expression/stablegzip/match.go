package stablegzip

import (
	"encoding/binary"
	"iter"
)

const (
	window             = 1 << 15
	minMatch, maxMatch = 4, 258
	// A match of minMatch bytes counts only if it is near. After one of lazyLimit, the next byte is not tried for a
	// longer one. A search ends at one of longEnough, or after maxTries.
	near, lazyLimit, longEnough, maxTries = 4096, 16, 128, 128

	blockTokens = 1 << 14
	hashBits    = 17
)

// token repeats length bytes from a distance. With no distance, it is the literal.
type token struct {
	length, distance uint16
	literal          byte
}

// block has the tokens for a part of the data. raw is that part, or nil if it may not be stored as it is.
type block struct {
	tokens []token
	raw    []byte
}

// blocks cuts data into tokens. A match is taken unless a longer one begins at the next byte.
func blocks(data []byte) iter.Seq[block] {
	return func(yield func(block) bool) {
		m := &matcher{data: data, latest: make([]int32, 1<<hashBits), earlier: make([]int32, min(len(data), window))}
		var tokens []token
		start := 0
		endBlock := func(end int) bool {
			b := block{tokens: tokens}
			if start >= m.base {
				b.raw = data[start:end]
			}
			tokens, start = tokens[:0], end
			return yield(b)
		}
		// waiting is the token for the byte before at. It has no length if that byte is already in a token.
		var waiting token
		for at := 0; at < len(data); {
			m.slide(at)
			next, end := token{length: 1, literal: data[at]}, at
			if candidate := m.note(at); waiting.length < lazyLimit && len(data)-at > int(waiting.length) {
				next = m.longest(at, candidate, next)
			}
			if waiting.length > 0 && (waiting.distance == 0 || next.length > waiting.length) {
				tokens = append(tokens, token{length: 1, literal: data[at-1]})
			} else if waiting.length > 0 {
				tokens, next, end = append(tokens, waiting), token{}, at-1+int(waiting.length)
			}
			for waiting, at = next, at+1; at < end; at++ {
				m.note(at)
			}
			if len(tokens) == blockTokens && !endBlock(end) {
				return
			}
		}
		if m.slide(len(data)); waiting.length > 0 {
			tokens = append(tokens, waiting)
		}
		if len(tokens) > 0 {
			endBlock(len(data))
		}
	}
}

// matcher chains the positions whose next four bytes have one hash. It holds each position plus one, and 0 for none.
type matcher struct {
	data            []byte
	latest, earlier []int32
	// base is where a streaming compressor's buffer of two windows would begin. What lies before it is not used.
	base int
}

func (m *matcher) slide(at int) {
	if end := m.base + 2*window; end < len(m.data) && end-at < minMatch+maxMatch {
		m.base += window
	}
}

// note adds a position to its chain, and returns the one before it there, or -1.
func (m *matcher) note(at int) int {
	if at+minMatch > len(m.data) {
		return -1
	}
	latest := &m.latest[binary.BigEndian.Uint32(m.data[at:])*0x1e35a7bd>>(32-hashBits)]
	m.earlier[at%window], *latest = *latest, int32(at+1)
	return int(m.earlier[at%window]) - 1
}

// longest returns the best match on the chain that begins at candidate, or best if there is none.
func (m *matcher) longest(at, candidate int, best token) token {
	wanted, length := m.data[at:min(at+maxMatch, len(m.data))], minMatch-1
	for range maxTries {
		if candidate < max(at-window, m.base) || length >= min(longEnough, len(wanted)) {
			break
		}
		// A match cannot be longer unless it has the byte after the best one's.
		if had := m.data[candidate:]; had[length] == wanted[length] {
			n := 0
			for n < len(wanted) && had[n] == wanted[n] {
				n++
			}
			if n > length && (n > minMatch || at-candidate <= near) {
				best, length = token{length: uint16(n), distance: uint16(at - candidate)}, n
			}
		}
		if candidate == at-window {
			// Its place in earlier now belongs to at.
			break
		}
		candidate = int(m.earlier[candidate%window]) - 1
	}
	return best
}
