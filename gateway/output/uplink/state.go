package uplink

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/logs"
)

const (
	parkedFile = "parked.jsonl"
	// maxParkedBytes is the size at which the file becomes parked.jsonl.1.
	maxParkedBytes = 4 << 20
	// recentlyParked is how many records are known again after a crash.
	recentlyParked = 32
)

// parking is held to append to the file, which all uplinks share.
var parking sync.Mutex

// state is what an uplink keeps in the state folder, beside its place in the outbox.
type state struct {
	dir, path string
	name      record.ID
	log       *slog.Logger
	faults    logs.Throttle

	mu    sync.Mutex
	saved struct {
		Parked uint64   `json:"parked"`
		Recent []string `json:"recently_parked"`
		// Described holds the retained descriptors, by broker, prefix and kind.
		Described map[string][]record.ID `json:"described"`
		// Doubted are the keys of those that a restore may have set back.
		Doubted []string `json:"doubted,omitempty"`
	}
}

func loadState(dir string, name record.ID, log *slog.Logger) *state {
	s := &state{dir: dir, path: filepath.Join(dir, "uplink-"+string(name)+".json"), name: name, log: log}
	if err := disk.ReadJSON(s.path, &s.saved); err != nil {
		log.Warn("counts parked records from 0, and may leave a removed sensor's or room's descriptor on the broker", "error", fmt.Errorf("%s: %w", s.path, err))
	}
	if s.saved.Described == nil {
		s.saved.Described = map[string][]record.ID{}
	}
	return s
}

// save needs mu held. A failure loses no record, so it is only logged.
func (s *state) save() {
	if err := disk.ReplaceJSON(s.path, s.saved); err != nil {
		s.faults.Warn(s.log, "cannot save its state; check the disk's free space", err)
	}
}

func (s *state) described(where string) []record.ID {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.saved.Described[where]), func(id record.ID) bool { return !id.Valid() })
}

func (s *state) setDescribed(where string, ids []record.ID) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Equal(s.saved.Described[where], ids) {
		s.saved.Described[where] = ids
		s.save()
	}
}

func (s *state) parked() uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.saved.Parked
}

// park returns nil once the record is on disk.
func (s *state) park(e *entry, reason error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	id := fmt.Sprint(e.epoch, "/", e.Seq)
	if slices.Contains(s.saved.Recent, id) {
		return nil
	}
	text := e.JSON
	if !json.Valid(text) {
		text, _ = json.Marshal(string(text))
	}
	line, err := json.Marshal(struct {
		Time   time.Time       `json:"time"`
		Uplink record.ID       `json:"uplink"`
		Reason string          `json:"reason"`
		Record json.RawMessage `json:"record"`
	}{time.Now().UTC().Truncate(time.Second), s.name, reason.Error(), text})
	if err == nil {
		err = appendParked(s.dir, append(line, '\n'))
	}
	if err == nil {
		s.saved.Parked++
		s.saved.Recent = append(s.saved.Recent[max(len(s.saved.Recent)+1-recentlyParked, 0):], id)
		s.save()
	}
	return err
}

func appendParked(dir string, line []byte) error {
	parking.Lock()
	defer parking.Unlock()
	path := filepath.Join(dir, parkedFile)
	before, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return disk.Replace(path, line)
	case len(before) > 0 && len(before)+len(line) > maxParkedBytes:
		if err := os.Rename(path, path+".1"); err != nil {
			return err
		}
		return disk.Replace(path, line)
	case len(before) > 0 && before[len(before)-1] != '\n':
		line = append([]byte{'\n'}, line...) // A power cut has torn the last line.
	}
	return disk.Append(path, line, true)
}
