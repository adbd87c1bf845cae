package forest

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"roomgate/gateway/model/record"
)

// Append appends the forest in the form that Decode reads.
func (f *Forest) Append(b []byte) []byte {
	b = append(b, uint8(len(f.cuts)))
	for _, cuts := range f.cuts {
		b = append(b, uint8(len(cuts)))
		for _, cut := range cuts {
			b = binary.LittleEndian.AppendUint32(b, math.Float32bits(cut))
		}
	}
	b = append(b, uint8(len(f.trees)))
	for _, t := range f.trees {
		b = binary.LittleEndian.AppendUint16(b, uint16(t.sources))
		for _, n := range t.nodes {
			b = append(b, n.feature)
			if n.feature != isLeaf {
				b = append(b, n.bin)
				continue
			}
			l := &t.leaves[n.next]
			b = binary.LittleEndian.AppendUint16(append(b, l.shares[:]...), l.count)
		}
	}
	return b
}

// Decode reads a whole forest. The form holds no pointers, so whatever it
// accepts is a set of proper trees within the limits.
func Decode(data []byte) (*Forest, error) {
	d := decoder{rest: data}
	f := &Forest{cuts: make([][]float32, d.number(1, MaxFeatures))}
	for i := range f.cuts {
		f.cuts[i] = make([]float32, d.number(0, maxCuts))
		for j := range f.cuts[i] {
			f.cuts[i][j] = math.Float32frombits(binary.LittleEndian.Uint32(d.take(4)))
		}
	}
	f.trees = make([]tree, d.number(1, Trees))
	var t tree
	for i := range f.trees {
		t = tree{Sources(binary.LittleEndian.Uint16(d.take(2))), t.nodes[:0], t.leaves[:0]}
		d.subtree(&t, len(f.cuts))
		f.trees[i] = tree{t.sources, slices.Clone(t.nodes), slices.Clone(t.leaves)}
	}
	if d.failed || len(d.rest) > 0 {
		return nil, errors.New("its trees are malformed")
	}
	return f, nil
}

// decoder yields zeros once it has failed.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) take(n int) []byte {
	d.failed = d.failed || len(d.rest) < n
	if d.failed {
		return make([]byte, n)
	}
	taken := d.rest[:n]
	d.rest = d.rest[n:]
	return taken
}

func (d *decoder) number(least, most int) int {
	n := int(d.take(1)[0])
	if n < least || n > most {
		d.failed = true
		return 0
	}
	return n
}

func (d *decoder) subtree(t *tree, features int) {
	feature := d.take(1)[0]
	if len(t.nodes) == 2*maxLeaves-1 || feature != isLeaf && int(feature) >= features {
		d.failed = true
	}
	switch {
	case d.failed:
	case feature == isLeaf:
		l := leaf{[record.Classes]uint8(d.take(record.Classes)), binary.LittleEndian.Uint16(d.take(2))}
		d.failed = d.failed || l.shares == [record.Classes]uint8{}
		t.nodes = append(t.nodes, node{feature: isLeaf, next: uint16(len(t.leaves))})
		t.leaves = append(t.leaves, l)
	default:
		at := len(t.nodes)
		t.nodes = append(t.nodes, node{feature: feature, bin: d.take(1)[0]})
		d.subtree(t, features)
		t.nodes[at].next = uint16(len(t.nodes))
		d.subtree(t, features)
	}
}
