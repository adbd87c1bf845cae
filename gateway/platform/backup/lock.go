package backup

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/retry"
)

const (
	// markerName is in a state folder while a restore replaces it, and names the folder of what it has replaced.
	markerName = "restoring"
	lockPause  = 100 * time.Millisecond
)

var errLocked = errors.New("is in use")

// CheckWhole fails for a state folder that is partly old and partly restored.
func CheckWhole(stateDir string) error {
	if stateDir != "" && disk.Exists(filepath.Join(stateDir, markerName)) {
		return fmt.Errorf("a restore into %s has not finished; unless it still runs, run the same restore again", stateDir)
	}
	return nil
}

// locks are those that bbolt takes, by path. They keep a daemon from starting.
type locks map[string]*os.File

// take passes over a file that is not there, or is locked already.
func (l locks) take(dir string, names []string, how int) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
		if errors.Is(err, fs.ErrPermission) {
			return err
		} else if err != nil {
			continue
		}
		if l.holds(file) {
			file.Close()
		} else if errors.Is(syscall.Flock(int(file.Fd()), how|syscall.LOCK_NB), syscall.EWOULDBLOCK) {
			file.Close()
			return fmt.Errorf("%s %w", path, errLocked)
		} else {
			l[path] = file
		}
	}
	return nil
}

func (l locks) holds(file *os.File) bool {
	info, _ := file.Stat() // Without it, no file is the same.
	for _, held := range l {
		if other, _ := held.Stat(); os.SameFile(info, other) {
			return true
		}
	}
	return false
}

func (l locks) release() {
	for _, file := range l {
		file.Close()
	}
	clear(l)
}

// whileLocked repeats try for as long as it meets a lock, within its patience.
func whileLocked(ctx context.Context, patience time.Duration, try func() error) error {
	for end := time.Now().Add(patience); ; {
		if err := try(); !errors.Is(err, errLocked) || time.Now().After(end) {
			return err
		}
		if err := retry.Sleep(ctx, lockPause); err != nil {
			return err
		}
	}
}
