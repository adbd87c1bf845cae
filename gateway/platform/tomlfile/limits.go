package config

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
	// maxInherited is the most bytes that all tables together take from profiles.
	maxInherited = 16 << 20
	// maxSeries is the most quantities in all rooms together.
	maxSeries = maxRooms * maxReads
	// maxCompared is how many ids are compared with unknown ones, for a guess.
	maxCompared = 100_000
)

// usage is how much of those limits a configuration has taken.
type usage struct{ values, inherited, series, compared int }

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
	if p.used.values++; p.used.values > maxValues {
		p.refuse(at, tooManyValues, maxValues)
	}
}

const tooManyValues = "takes the configuration over its limit of %d keys, list items and tables; is this the right file?"

func (p *parser) checkLength(at Place, text string) {
	if len(text) > maxText {
		p.refuse(at, "has a key or a text of over %d KiB, which is the limit; shorten it, or look for a missing quote", maxText>>10)
	}
}

// inherit counts a profile for one more table, and reports whether that may have it.
func (l *loader) inherit(t *table, p profile) bool {
	if l.used.inherited += p.size; l.used.inherited > maxInherited {
		l.refuse(t.placeOf("profile"), "takes the profiles, counted for each table that uses one, over their limit of %d MiB; shorten them, or divide the sensors between gateways", maxInherited>>20)
	}
	return !l.refused
}

// admitSeries counts what a sensor delivers, and reports whether there is room for it.
func (l *loader) admitSeries(t *table, sensor Sensor) bool {
	if l.used.series += len(sensor.Reads) * max(len(sensor.Rooms), 1); l.used.series > maxSeries {
		l.refuse(t.at, "takes the rooms over their limit of %d quantities in all; divide them between gateways", maxSeries)
	}
	return !l.refused
}
