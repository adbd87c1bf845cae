package store

import (
	"bytes"
	"math"
)

// Seq numbers the records of the outbox from one, for the life of the store.
type Seq uint64

// Queued is a record in the outbox.
type Queued struct {
	Seq    Seq
	Record []byte
}

// LastSeq returns the number of the latest record, even if that has gone.
func (w *Writer) LastSeq() Seq {
	last := max(w.lastSeq, Seq(w.number(metaBucket, lastSeqKey)))
	for key := range w.scan(outboxBucket, numberKey(last+1)) { // In case that number is damaged.
		last = Seq(numberIn(key))
	}
	return last
}

// Enqueue adds a record to the outbox. Its seq is one more than the last.
func (w *Writer) Enqueue(seq Seq, record []byte) {
	w.put(outboxBucket, numberKey(seq), record)
	w.lastSeq = seq
}

// Dequeued returns the seq up to which the outbox is empty.
func (w *Writer) Dequeued() Seq { return Seq(w.number(metaBucket, dequeuedKey)) }

// Dequeue deletes the records up to a seq.
func (w *Writer) Dequeue(through Seq) {
	w.dropWhile(outboxBucket, numberKey(w.Dequeued()), math.MaxInt, func(key, _ []byte) bool { return Seq(numberIn(key)) <= through })
	w.setNumber(metaBucket, dequeuedKey, uint64(through))
}

// DropRecords deletes and counts the oldest records, none beyond most, to free
// about so much space. It returns the seq that they are gone through, and how
// many they were.
func (w *Writer) DropRecords(space Bytes, most Seq) (through Seq, dropped int) {
	lacksSpace := untilFreed(space)
	keys := w.dropWhile(outboxBucket, nil, math.MaxInt, func(key, value []byte) bool { return Seq(numberIn(key)) <= most && lacksSpace(key, value) })
	if len(keys) > 0 {
		through = Seq(numberIn(keys[len(keys)-1]))
		w.setNumber(metaBucket, dequeuedKey, uint64(through))
		w.count(droppedRecordsKey, uint64(len(keys)))
	}
	return through, len(keys)
}

func untilFreed(space Bytes) func(key, value []byte) bool {
	return func(key, value []byte) bool {
		more := space > 0
		space -= entrySize(key, value)
		return more
	}
}

// Outbox returns up to limit committed records after seq.
func (s *Store) Outbox(after Seq, limit int) (records []Queued, err error) {
	err = s.view(func(v *view) {
		for key, value := range v.scan(outboxBucket, numberKey(after+1)) {
			records = append(records, Queued{Seq(numberIn(key)), bytes.Clone(value)})
			if len(records) >= limit {
				break
			}
		}
	})
	return records, err
}
