package lines

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"os"

	"roomgate/cmd/roomgate-fog/internal/sink"
)

// tailBytes is more than a batch of the collector's.
const tailBytes = 8 << 20

// tail is the last lines that an earlier run wrote. If that was killed, their
// records come again.
type tail map[[sha256.Size]byte]bool

func (t tail) has(line []byte) bool { return len(t) > 0 && t[sha256.Sum256(line)] }

// recoverTail makes a file's last lines durable, and cuts off a record that a
// crash has torn. That one had no receipt, and so follows in full.
func recoverTail(path string) (tail, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_APPEND, 0)
	if errors.Is(err, os.ErrNotExist) {
		return tail{}, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	text := make([]byte, min(info.Size(), tailBytes))
	if _, err := file.ReadAt(text, info.Size()-int64(len(text))); err != nil {
		return nil, err
	}
	lines := bytes.SplitAfter(text, []byte("\n"))
	// A power cut may leave zeros. Whatever else is there is not ours to cut.
	if rest := lines[len(lines)-1]; len(rest) > 0 && len(rest) < tailBytes && (rest[0] == '{' || rest[0] == 0) {
		if json.Valid(rest) {
			_, err = file.WriteString("\n")
			lines[len(lines)-1] = append(rest, '\n')
		} else {
			_ = file.Truncate(info.Size() - int64(len(rest))) // If it stays, the next line still starts afresh.
		}
	}
	t := tail{}
	for _, line := range lines[max(len(lines)-1-sink.MaxBatch, 0):] {
		t[sha256.Sum256(line)] = true
	}
	if err := errors.Join(err, file.Sync()); err != nil {
		return nil, err
	}
	return t, nil
}
