package conversion

import (
	"bytes"
	"encoding/json"
	"fmt"
)

// MaxDepth is the deepest nesting that a Parser accepts. It is also the API server's limit.
const MaxDepth = 10000

// Parse reads one JSON value. The result refers to data, which must not change afterwards.
func Parse(data []byte) (*Value, error) { return new(Parser).Parse(data) }

// Parser reads JSON into memory that it uses again, so that a busy server makes next to no garbage.
// The zero Parser is ready to use.
type Parser struct {
	data []byte
	at   int

	memory arena
	// open holds the members of the containers that have not ended yet.
	open []member
}

// Parse is like the function Parse, but its result is valid only until the next call.
func (p *Parser) Parse(data []byte) (*Value, error) {
	p.memory.reset()
	return p.parseMore(data)
}

// parseMore leaves earlier results valid.
func (p *Parser) parseMore(data []byte) (*Value, error) {
	p.data, p.at, p.open = data, 0, p.open[:0]
	v := p.value(0)
	p.peek()
	if v == nil || p.at < len(data) {
		return nil, fmt.Errorf("the JSON is invalid at byte %d, or nested more than %d deep", p.at, MaxDepth)
	}
	return v, nil
}

// plain marks the bytes that encoding/json writes into a string as they are.
var plain = func() (t [256]bool) {
	for c := ' '; c <= '~'; c++ {
		t[c] = !bytes.ContainsRune([]byte(`"\<>&`), c)
	}
	return t
}()

// peek skips white space and returns the next byte, or 0 at the end.
func (p *Parser) peek() byte {
	for ; p.at < len(p.data); p.at++ {
		if c := p.data[p.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (p *Parser) consume(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.at++
	return true
}

// value returns nil for invalid input.
func (p *Parser) value(depth int) *Value {
	switch p.peek() {
	case '{':
		return p.container(Object, '}', depth+1)
	case '[':
		return p.container(List, ']', depth+1)
	case '"':
		if text, _ := p.quoted(); text != nil {
			return p.memory.newValue(Value{typ: String, text: text})
		}
		return nil
	}
	return p.literal()
}

func (p *Parser) container(typ Type, end byte, depth int) *Value {
	if depth > MaxDepth {
		return nil
	}
	p.at++
	first := len(p.open)
	for !p.consume(end) {
		if len(p.open) > first && !p.consume(',') {
			return nil
		}
		var m member
		if typ == Object {
			m.key = p.key()
			if m.key == nil {
				return nil
			}
		}
		m.value = p.value(depth)
		if m.value == nil {
			return nil
		}
		p.open = append(p.open, m)
	}
	members := append(p.memory.newMembers(len(p.open)-first), p.open[first:]...)
	p.open = p.open[:first]
	return p.memory.newValue(Value{typ: typ, members: members})
}

func (p *Parser) key() []byte {
	if p.peek() != '"' {
		return nil
	}
	text, isPlain := p.quoted()
	if text == nil || !p.consume(':') {
		return nil
	}
	if !isPlain {
		text = quote(unquote(text))
	}
	return text[1 : len(text)-1]
}

// quoted returns a string with its quotes, and whether all its bytes are plain.
func (p *Parser) quoted() (text []byte, isPlain bool) {
	data, start := p.data, p.at
	isPlain = true
	for i := start + 1; i < len(data); i++ {
		switch c := data[i]; {
		case plain[c]:
		case c == '"':
			p.at = i + 1
			return data[start:p.at], isPlain
		case c < ' ':
			return nil, false
		case c == '\\':
			n := escapeLength(data[i+1:])
			if n == 0 {
				return nil, false
			}
			i += n
			fallthrough
		default:
			isPlain = false
		}
	}
	return nil, false
}

// escapeLength measures what follows a backslash, or returns 0 if that is no escape.
func escapeLength(rest []byte) int {
	switch {
	case len(rest) > 0 && bytes.IndexByte([]byte(`"\/bfnrt`), rest[0]) >= 0:
		return 1
	case len(rest) > 4 && rest[0] == 'u' && len(bytes.TrimLeft(rest[1:5], "0123456789abcdefABCDEF")) == 0:
		return 5
	}
	return 0
}

func (p *Parser) literal() *Value {
	start, digits := p.at, true
	for ; p.at < len(p.data); p.at++ {
		c := p.data[p.at]
		if c <= ' ' || c == ',' || c == ']' || c == '}' {
			break
		}
		digits = digits && '0' <= c && c <= '9'
	}
	switch text := p.data[start:p.at]; string(text) {
	case "":
		return nil
	case "null":
		return p.memory.newValue(Value{typ: Null, text: text})
	case "true", "false":
		return p.memory.newValue(Value{typ: Bool, text: text})
	default:
		if digits && text[0] != '0' || isNumber(text) {
			return p.memory.newValue(Value{typ: Number, text: text})
		}
		return nil
	}
}

func isNumber(text []byte) bool {
	return len(text) > 0 && (text[0] == '-' || '0' <= text[0] && text[0] <= '9') && text[len(text)-1] > ' ' &&
		json.Valid(text)
}
