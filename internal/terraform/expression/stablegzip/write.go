package stablegzip

import (
	"math"
	"slices"
)

// bitWriter fills each byte from its lowest bit. free is the number of bits that the last one has left.
type bitWriter struct {
	bytes []byte
	free  int
}

func (w *bitWriter) bits(value, n int) {
	for n > 0 {
		if w.free == 0 {
			w.bytes, w.free = append(w.bytes, 0), 8
		}
		w.bytes[len(w.bytes)-1] |= byte(value << (8 - w.free))
		taken := min(n, w.free)
		value, n, w.free = value>>taken, n-taken, w.free-taken
	}
}

func (w *bitWriter) symbol(c code, s symbol) {
	w.bits(c.words[s.letter], c.lengths[s.letter])
	w.bits(s.extra, s.extraBits)
}

// The three bits that begin a block.
const storedBlock, lastStoredBlock, fixedBlock, dynamicBlock = 0b000, 0b001, 0b010, 0b100

func (w *bitWriter) stored(raw []byte, last bool) {
	if last {
		w.bits(lastStoredBlock, 3)
	} else {
		w.bits(storedBlock, 3)
	}
	w.free = 0
	w.bits(len(raw), 16)
	w.bits(math.MaxUint16-len(raw), 16)
	w.bytes = append(w.bytes, raw...)
}

// block writes the shortest of a block's three forms. Of equal ones, the fixed code comes first and the stored form last.
func (w *bitWriter) block(b block) {
	literalCounts, distanceCounts, extraBits := b.count()
	literals, distances := bestCode(literalCounts, 15), bestCode(distanceCounts, 15)
	description := describe(literals, distances)
	dynamic := 8*len(description.bytes) - description.free + literals.size(literalCounts) + distances.size(distanceCounts)
	fixed := 3 + fixedLiterals.size(literalCounts) + fixedDistances.size(distanceCounts)
	switch {
	case b.raw != nil && len(b.raw) <= math.MaxUint16 && 8*(len(b.raw)+5) < min(fixed, dynamic)+extraBits:
		w.stored(b.raw, false)
		return
	case dynamic < fixed:
		whole := len(description.bytes) - 1
		for _, part := range description.bytes[:whole] {
			w.bits(int(part), 8)
		}
		w.bits(int(description.bytes[whole]), 8-description.free)
	default:
		w.bits(fixedBlock, 3)
		literals, distances = fixedLiterals, fixedDistances
	}
	for _, t := range b.tokens {
		if w.symbol(literals, t.symbol()); t.distance > 0 {
			w.symbol(distances, t.distanceSymbol())
		}
	}
	w.symbol(literals, symbol{letter: endOfBlock})
}

// count returns how often the block has each letter of the two alphabets, up to the last that it has.
func (b block) count() (literals, distances []int, extraBits int) {
	add := func(counts []int, s symbol) []int {
		counts = append(counts, make([]int, max(0, s.letter+1-len(counts)))...)
		counts[s.letter]++
		extraBits += s.extraBits
		return counts
	}
	literals = add(nil, symbol{letter: endOfBlock})
	for _, t := range b.tokens {
		if literals = add(literals, t.symbol()); t.distance > 0 {
			distances = add(distances, t.distanceSymbol())
		}
	}
	if distances == nil {
		// A code cannot be empty.
		distances = []int{1}
	}
	return literals, distances, extraBits
}

// describedOrder is that in which a block gives the code for the lengths of its other two.
var describedOrder = []int{16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15}

// describe returns the beginning of a block that has codes of its own.
func describe(literals, distances code) (w bitWriter) {
	symbols, counts := runs(slices.Concat(literals.lengths, distances.lengths)), make([]int, len(describedOrder))
	for _, s := range symbols {
		counts[s.letter]++
	}
	c, order := bestCode(counts, 7), describedOrder
	for len(order) > 4 && counts[order[len(order)-1]] == 0 {
		order = order[:len(order)-1]
	}
	w.bits(dynamicBlock, 3)
	w.bits(len(literals.lengths)-257, 5)
	w.bits(len(distances.lengths)-1, 5)
	w.bits(len(order)-4, 4)
	for _, letter := range order {
		w.bits(c.lengths[letter], 3)
	}
	for _, s := range symbols {
		w.symbol(c, s)
	}
	return w
}
