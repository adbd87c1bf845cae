package tomlfile

import "bytes"

// The limits that keep the cost of loading in proportion to the files.
const (
	// maxValues is the most keys, list items and tables with keys in all files.
	maxValues = 500_000
	// maxKeys is the most keys in one table.
	maxKeys = 1000
	// maxText is the most bytes in a key or a text. Ids are compared and copied
	// many times, also when they are invalid.
	maxText = 8 << 10
	// maxReread is the most bytes of a file that are parsed again after errors.
	maxReread = maxBytes
	// maxItems is the most items in a list of text.
	maxItems = 5000
)

// tooDense reports whether a text is far over maxValues, going by the marks that
// keys and items come with. The TOML parser would hold all of one statement, at
// 56 bytes for each item and twice that for each key, before we could count them.
func tooDense(text []byte) bool {
	const mostParsed = 1_000_000
	count := func(mark string) int { return bytes.Count(text, []byte(mark)) }
	keys := count("=") - 2*count("==") // Lines in comments are drawn with those.
	return count(",")+count(".")+count("[")+2*keys > mostParsed
}

// admitKey counts a key, and its table with the first one.
func (p *parser) admitKey(table *node, key string, at Place) {
	if len(table.fields) == 0 {
		p.admit(at)
	}
	p.admit(at)
	p.checkLength(at, key)
}

// admit counts a value, and stops the parser at the limit.
func (p *parser) admit(at Place) {
	p.values++
	if p.values > maxValues {
		p.Refuse(at, tooManyValues, maxValues)
	}
}

const tooManyValues = "takes the configuration over its limit of %d keys, list items and tables; is this the right file?"

func (p *parser) checkLength(at Place, text string) {
	if len(text) > maxText {
		p.Refuse(at, "has a key or a text of over %d KiB, which is the limit; shorten it, or look for a missing quote", maxText>>10)
	}
}
