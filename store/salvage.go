package store

import (
	"bytes"
	"errors"
	"math"
	"os"
	"syscall"

	bolt "go.etcd.io/bbolt"

	"roomgate/store/internal/pages"
)

// mostInMemory is how much of a damaged file is salvaged on a full disk.
const mostInMemory = 32 << 20

// Salvage is what became of a damaged file.
type Salvage struct {
	// Damage is the first fault that was found.
	Damage error
	// SetAside is where the file is now, or empty if the disk had no room for it.
	SetAside string
	// Incomplete names the parts that may have lost entries, such as "outbox".
	Incomplete []string
	// Records, Waiting and History count what was kept: undelivered records,
	// waiting slots and past transactions.
	Records, Waiting, History int
	// LostRecords counts the undelivered records that are known to be gone.
	LostRecords uint64
}

// rescue sets a damaged file aside, and replaces it with what can be read of
// it. On a full disk, the damaged file has to make way.
func (s *Store) rescue(file *os.File, in *inspection) (report *Salvage, err error) {
	report = &Salvage{Damage: in.damage}
	if report.SetAside, err = s.setAside(file); err == nil {
		err = s.rebuild(in, report, keepAll, keepAllButHistory, keepBacklog)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		return report, err
	}
	if in.size > mostInMemory && report.SetAside != "" && s.rebuild(in, report, keepNumbers) == nil {
		return report, nil // It is too large to hold, so it is worth keeping.
	}
	image := make([]byte, min(in.size, mostInMemory))
	if _, err := file.ReadAt(image, 0); err != nil || in.size > mostInMemory {
		in.note("", in.damage)
	}
	in.file, in.size = bytes.NewReader(image), int64(len(image))
	for _, path := range []string{s.path, report.SetAside} {
		_ = os.Truncate(path, 0) // One of them exists, and both are the file.
	}
	s.trimAside(0)
	report.SetAside = ""
	return report, s.rebuild(in, report, keepAll, keepAllButHistory, keepBacklog, keepNumbers)
}

func keepAll(bucket) bool             { return true }
func keepAllButHistory(b bucket) bool { return b != historyBucket && b != gapsBucket }
func keepBacklog(b bucket) bool {
	return keepAllButHistory(b) && b != marksBucket && b != summariesBucket
}
func keepNumbers(b bucket) bool { return b == metaBucket || b == cursorsBucket }

// rebuild tries to keep less and less, until that fits.
func (s *Store) rebuild(in *inspection, report *Salvage, attempts ...func(bucket) bool) (err error) {
	for _, wanted := range attempts {
		report.Incomplete = nil
		for b, name := range bucketNames {
			if bucket(b) != logBucket && (in.mayLack(bucket(b)) || !wanted(bucket(b))) {
				report.Incomplete = append(report.Incomplete, name)
			}
		}
		err = s.build(func(db *bolt.DB, file *os.File) error {
			return in.copyInto(&Store{mode: Scratch, db: db, file: file, onDamage: s.onDamage}, wanted, report)
		})
		if err == nil {
			if report.SetAside != "" {
				_ = os.Rename(s.path+LogSuffix, report.SetAside+LogSuffix) // If it stays, it is emptied.
			}
			break
		}
		s.trimAside(1)
	}
	return err
}

func (in *inspection) copyInto(fresh *Store, wanted func(bucket) bool, report *Salvage) error {
	w := &Writer{view: view{store: fresh}}
	defer w.end()
	if err := w.begin(); err != nil {
		return err
	}
	keep := func(b bucket, key, sealed []byte, current bool) {
		// The mark of what is applied must be of the same commit as the rooms.
		overrules := current && (b == historyBucket || b >= marksBucket || b == metaBucket && string(key) == appliedKey)
		if value, intact := b.unseal(key, sealed); intact && wanted(b) && (overrules || w.isNewer(b, key, value)) {
			w.put(b, key, value)
			if w.changes >= maxChanges {
				_ = w.Commit() // A failure sticks.
			}
		}
	}
	// The checksum tells an entry's bucket. A room's state on a stray page may be
	// of any age, which is worse than none.
	pages.Carve(in.file, in.size, func(key, sealed []byte) {
		for b, incomplete := range in.incomplete {
			if incomplete && bucket(b) != roomsBucket && bucket(b) != restsBucket && bucket(b).fits(key) {
				keep(bucket(b), key, sealed, false)
			}
		}
	})
	pages.Walk(in.file, in.size, pages.Visitor{
		Damage: func(string, error) {}, BadHeader: func(error) {}, Bucket: func(string) {},
		Entry: func(name string, key, sealed []byte) {
			if b, known := bucketNamed(name); known {
				keep(b, key, sealed, true)
			}
		},
	})
	w.salvageOldLog(in.incomplete[metaBucket])
	if in.replays {
		for c := range in.logged.changes() {
			if wanted(c.bucket) {
				w.change(c)
			}
		}
	}
	w.tidySalvage(report)
	return w.try(func() error { return w.checkpoint(true) })
}

// isNewer picks between copies of an entry: numbers only rise, and waiting
// slots and transactions as a rule gain values.
func (w *Writer) isNewer(b bucket, key, value []byte) bool {
	kept, exists, _ := w.get(b, key)
	return !exists || len(value) > len(kept) || keepNumbers(b) && bytes.Compare(value, kept) > 0
}

// tidySalvage drops what had already been deleted, and counts the rest.
func (w *Writer) tidySalvage(report *Salvage) {
	var released [][]byte
	report.Records, report.Waiting, report.History = 0, 0, 0
	for key := range w.scan(pendingBucket, nil) {
		room := Room(key[:max(len(key)-9, 0)])
		slot, _ := slotInKey(key, room)
		if _, sent, _ := w.get(historyBucket, historyKey(room, slot)); sent {
			released = append(released, bytes.Clone(key))
		} else {
			report.Waiting++
		}
	}
	for _, key := range released {
		w.delete(pendingBucket, key)
	}
	for range w.scan(historyBucket, nil) {
		report.History++
	}
	w.markHistory()
	w.markSummaries()

	dequeued, last := w.Dequeued(), w.LastSeq()
	for _, place := range w.Places() {
		last = max(last, place.Sent)
	}
	last = max(last, dequeued)
	w.dropWhile(outboxBucket, nil, math.MaxInt, func(key, _ []byte) bool { return Seq(numberIn(key)) <= dequeued })
	for range w.scan(outboxBucket, nil) {
		report.Records++
	}
	report.LostRecords = uint64(last-dequeued) - uint64(report.Records)
	w.setNumber(metaBucket, lastSeqKey, uint64(last))
	w.setNumber(metaBucket, formatKey, format)
	w.count(lostKey, report.LostRecords)
}
