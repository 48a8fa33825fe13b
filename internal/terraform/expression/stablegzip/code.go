package stablegzip

import (
	"cmp"
	"math/bits"
	"slices"
)

// symbol is a letter of one of the format's alphabets, with the extra bits that follow it.
type symbol struct{ letter, extra, extraBits int }

const endOfBlock = 256

// ranged returns the symbol of a number in an alphabet that has 1<<step letters for each further extra bit.
func ranged(n, step int) symbol {
	extraBits := max(0, bits.Len(uint(n))-1-step)
	return symbol{extraBits<<step + n>>extraBits, n & (1<<extraBits - 1), extraBits}
}

// symbol returns a token's literal or its length.
func (t token) symbol() symbol {
	switch {
	case t.distance == 0:
		return symbol{letter: int(t.literal)}
	case t.length == maxMatch:
		return symbol{letter: 285}
	}
	s := ranged(int(t.length)-3, 2)
	s.letter += endOfBlock + 1
	return s
}

func (t token) distanceSymbol() symbol { return ranged(int(t.distance)-1, 1) }

// code is a canonical Huffman code: the length of each letter's word, and the word with its first bit lowest.
type code struct{ lengths, words []int }

func newCode(lengths []int) code {
	c, next := code{lengths, make([]int, len(lengths))}, uint16(0)
	for length := 1; length <= slices.Max(lengths); length, next = length+1, next<<1 {
		for letter := range lengths {
			if lengths[letter] == length {
				c.words[letter], next = int(bits.Reverse16(next)>>(16-length)), next+1
			}
		}
	}
	return c
}

func times(n, length int) []int { return slices.Repeat([]int{length}, n) }

var (
	fixedLiterals  = newCode(slices.Concat(times(144, 8), times(112, 9), times(24, 7), times(8, 8)))
	fixedDistances = newCode(times(30, 5))
)

// size returns the bits that letters take, given how often each comes.
func (c code) size(counts []int) (total int) {
	for letter, n := range counts {
		total += n * c.lengths[letter]
	}
	return total
}

// bestCode returns the shortest code that has no word over limit bits, by the package-merge algorithm.
func bestCode(counts []int, limit int) code {
	type item struct {
		weight int
		// letter is -1 for a package of two items of the level below.
		letter int
	}
	byWeight := func(a, b item) int { return cmp.Compare(a.weight, b.weight) }
	var letters []item
	for letter, n := range counts {
		if n > 0 {
			letters = append(letters, item{n, letter})
		}
	}
	slices.SortStableFunc(letters, byWeight)
	levels := [][]item{letters}
	for len(levels) < min(limit, len(letters)-1) {
		var packages []item
		for below := levels[len(levels)-1]; len(below) > 1; below = below[2:] {
			packages = append(packages, item{below[0].weight + below[1].weight, -1})
		}
		// Of equal weights, the package comes first.
		level := append(packages, letters...)
		slices.SortStableFunc(level, byWeight)
		levels = append(levels, level)
	}
	lengths, taken := make([]int, len(counts)), max(1, 2*len(letters)-2)
	for _, level := range slices.Backward(levels) {
		chosen := level[:taken]
		taken = 0
		for _, it := range chosen {
			if it.letter < 0 {
				taken += 2
			} else {
				lengths[it.letter]++
			}
		}
	}
	return newCode(lengths)
}

// runs spells the lengths of a code's words, with the three letters that repeat one.
func runs(lengths []int) (symbols []symbol) {
	for len(lengths) > 0 {
		length, n := lengths[0], 1
		for n < len(lengths) && lengths[n] == length {
			n++
		}
		if lengths = lengths[n:]; length != 0 {
			symbols, n = append(symbols, symbol{letter: length}), n-1
		}
		for n > 0 {
			s, covered := symbol{letter: length}, 1
			switch {
			case n < 3:
			case length != 0:
				covered = min(n, 6)
				s = symbol{16, covered - 3, 2}
			case n < 11:
				s, covered = symbol{17, n - 3, 3}, n
			default:
				covered = min(n, 138)
				s = symbol{18, covered - 11, 7}
			}
			symbols, n = append(symbols, s), n-covered
		}
	}
	return symbols
}
