package store

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"io/fs"
	"iter"
	"os"

	"roomgate/store/internal/pages"
)

// The log holds the commits since the last checkpoint, a frame each. It is
// written in advance and reused, so a commit costs the file system nothing but
// its pages. A frame shares no page with another, as a power cut may spoil all
// of a page that is being written.
//
// Each frame has the number of the checkpoint that it follows. The first two
// pages take turns to hold an empty one, so that the log knows of a checkpoint
// before anyone relies on that.

// LogSuffix makes the name of a store's log from that of its file.
// Scripts that tidy a full card delete or truncate *.log.
const LogSuffix = ".wal"

const (
	firstFrame = 2 * pages.Size
	// frameHead is a checksum of the rest, the checkpoint, the log's size, and the length of the changes.
	frameHead = 4 + 8 + 4 + 4
)

type frame struct {
	checkpoint uint64
	logSize    int64
	changes    []byte
}

// appendTo fills up the last page.
func (f frame) appendTo(b []byte) []byte {
	start := len(b)
	b = binary.BigEndian.AppendUint64(append(b, 0, 0, 0, 0), f.checkpoint)
	b = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(b, uint32(f.logSize)), uint32(len(f.changes)))
	b = append(b, f.changes...)
	binary.BigEndian.PutUint32(b[start:], crc32.Checksum(b[start+4:], castagnoli))
	return append(b, make([]byte, start+int(f.size())-len(b))...)
}

func (f frame) size() int64 { return wholePages(frameHead + int64(len(f.changes))) }

func wholePages(size int64) int64 { return (size + pages.Size - 1) / pages.Size * pages.Size }

// framesIn yields the intact frames with their places. Each is valid until the next.
func framesIn(log *io.SectionReader) iter.Seq2[int64, frame] {
	return func(yield func(int64, frame) bool) {
		b := make([]byte, frameHead)
		for at := int64(0); at < log.Size(); at += pages.Size {
			_, err := log.ReadAt(b[:frameHead], at)
			length := int64(binary.BigEndian.Uint32(b[16:]))
			if err != nil || length > log.Size()-at {
				continue
			}
			b = append(b[:frameHead], make([]byte, length)...)
			if _, err := log.ReadAt(b, at); err != nil || binary.BigEndian.Uint32(b) != crc32.Checksum(b[4:], castagnoli) {
				continue
			}
			f := frame{binary.BigEndian.Uint64(b[4:]), int64(binary.BigEndian.Uint32(b[12:])), b[frameHead:]}
			if !yield(at, f) {
				return
			}
			at += f.size() - pages.Size
		}
	}
}

// logged is what has been found in a log.
type logged struct {
	file *os.File
	log  *io.SectionReader
	// checkpoint is the newest that it knows of, if any.
	checkpoint uint64
	any        bool
	// end is where the frames that follow that end.
	end int64
	// damage is set if some of those are gone. The last may only have been torn.
	damage error
}

// inspectLog takes a log that is not there for an empty one.
func inspectLog(path string) (found logged, err error) {
	var size int64
	if found.file, err = os.Open(path); err == nil {
		size, err = found.file.Seek(0, io.SeekEnd)
	} else if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	log := io.NewSectionReader(found.file, 0, size)
	found.log = log
	for at, f := range framesIn(log) {
		if !found.any || f.checkpoint > found.checkpoint {
			found.checkpoint, found.any, found.end, found.damage = f.checkpoint, true, firstFrame, nil
		}
		if f.checkpoint != found.checkpoint {
			continue
		}
		if at > found.end {
			found.damage = errors.New("a commit in its log is damaged")
		} else if log.Size() < f.logSize {
			found.damage = errors.New("its log is cut short")
		}
		found.end = max(found.end, at+f.size())
	}
	return found, err
}

func (l logged) close() { _ = l.file.Close() } // It was only read, if it is there.

// follows reports whether the newest checkpoint that the log knows is this.
func (l logged) follows(checkpoint uint64) bool { return l.any && l.checkpoint == checkpoint }

// changes yields those since the log's newest checkpoint.
func (l logged) changes() iter.Seq[change] {
	return func(yield func(change) bool) {
		for _, f := range framesIn(l.log) {
			if f.checkpoint != l.checkpoint {
				continue
			}
			for c := range changesIn(f.changes) {
				if !yield(c) {
					return
				}
			}
		}
	}
}

// logFile is a log that is being written.
type logFile struct {
	file       *os.File
	checkpoint uint64
	// size is zero until the file knows of the checkpoint. next is zero while
	// the checkpoint would not look for commits here.
	size, next int64
	buffer     []byte
}

// room returns how much of it is left.
func (l *logFile) room() int64 {
	if l.next == 0 {
		return 0
	}
	return l.size - l.next
}

func (l *logFile) append(changes []byte) (Bytes, error) {
	at, f := l.next, frame{l.checkpoint, l.size, changes}
	l.next += f.size()
	return Bytes(f.size()), l.write(f, at)
}

func (l *logFile) write(f frame, at int64) error {
	b := f.appendTo(l.buffer)
	l.buffer = emptied(b)
	if _, err := l.file.WriteAt(b, at); err != nil {
		return err
	}
	return syncData(l.file)
}

// fit returns the wanted size if the disk has room for that. Else it returns the
// present one, or the least, which is enough to tell a torn checkpoint from damage.
func (l *logFile) fit(wanted int64) int64 {
	for _, size := range []int64{wanted, leastLog} {
		if size <= l.size {
			break
		}
		// To allocate fails without wear, which counts as each checkpoint tries again.
		if allocate(l.file, size) == nil && writeZeros(l.file, l.size, size) == nil && l.file.Sync() == nil {
			return size
		}
	}
	return min(wanted, l.size)
}

// restart empties the log, and tells it of a checkpoint.
func (l *logFile) restart(checkpoint uint64, wanted int64) error {
	size := l.fit(wanted)
	l.checkpoint, l.next = checkpoint, 0
	if size > 0 {
		if err := l.write(frame{checkpoint, size, nil}, int64(checkpoint%2)*pages.Size); err != nil {
			return err
		}
	}
	l.size = size
	uncache(l.file)
	if info, err := l.file.Stat(); err != nil || info.Size() == size {
		return err
	}
	return l.file.Truncate(size)
}
