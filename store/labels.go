package store

import (
	"bytes"
	"math"

	bolt "go.etcd.io/bbolt"
)

// AddLabel stores a head count after all earlier ones.
func (w *Writer) AddLabel(label []byte) {
	in := w.open(labelsBucket)
	if in == nil {
		return
	}
	var number uint64
	number, w.err = in.NextSequence()
	if w.err == nil {
		w.put(labelsBucket, numberKey(number), label)
	}
}

// ForgetLabels deletes the first labels for as long as expired agrees.
func (w *Writer) ForgetLabels(expired func(label []byte) bool) {
	w.dropWhile(labelsBucket, math.MaxInt, func(_, label []byte) bool { return label == nil || expired(label) })
}

// Labels returns the committed labels in the order they were added.
func (s *Store) Labels() (labels [][]byte, err error) {
	err = s.view(func(tx *bolt.Tx) {
		for _, label := range s.scan(labelsBucket, labelsBucket.in(tx), nil) {
			labels = append(labels, bytes.Clone(label))
		}
	})
	return labels, err
}
