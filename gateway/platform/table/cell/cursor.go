package cell

import (
	"bytes"
	"strings"
	"time"
)

// cursor is the part of a stamp that is still to be read.
type cursor []byte

func (c *cursor) skip(b byte) bool {
	if len(*c) == 0 || (*c)[0] != b {
		return false
	}
	*c = (*c)[1:]
	return true
}

// skipAll skips any run of the given bytes, which are no digits.
func (c *cursor) skipAll(set string) {
	for len(*c) > 0 && !isDigit((*c)[0]) && strings.IndexByte(set, (*c)[0]) >= 0 {
		*c = (*c)[1:]
	}
}

func (c *cursor) skipWord(word string) bool {
	if len(*c) < len(word) || !bytes.EqualFold((*c)[:len(word)], []byte(word)) {
		return false
	}
	*c = (*c)[len(word):]
	return true
}

// digits reads up to most digits, which must be 9 or fewer.
func (c *cursor) digits(most int) (number, count int) {
	text := *c
	for count < most && count < len(text) && isDigit(text[count]) {
		number = number*10 + int(text[count]-'0')
		count++
	}
	*c = text[count:]
	return number, count
}

// fraction reads a decimal mark and what follows, as a part of a second.
func (c *cursor) fraction() time.Duration {
	if len(*c) < 2 || !isDigit((*c)[1]) || !c.skip('.') && !c.skip(',') {
		return 0
	}
	nanoseconds, count := c.digits(9)
	for ; count < 9; count++ {
		nanoseconds *= 10
	}
	c.digits(9) // finer than a nanosecond
	return time.Duration(nanoseconds)
}

// word reads letters, those beyond ASCII too.
func (c *cursor) word() []byte {
	text, n := *c, 0
	for n < len(text) && (text[n] >= 0x80 || 'a' <= text[n]|0x20 && text[n]|0x20 <= 'z') {
		n++
	}
	*c = text[n:]
	return text[:n]
}
