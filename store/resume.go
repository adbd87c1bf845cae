package store

import (
	"errors"
	"os"
	"syscall"
)

// resume goes on from the last commit, in an intact file of any format.
func (w *Writer) resume(found logged) error {
	if err := w.begin(); err != nil {
		return err
	}
	s, l := w.store, &w.log
	l.checkpoint = w.number(metaBucket, checkpointKey)
	isOwn, needsLog := found.follows(l.checkpoint), w.number(metaBucket, needsLogKey) > 0
	if isOwn && needsLog {
		for c := range found.changes() {
			w.apply(c)
		}
	}
	if s.mode == Durable {
		if err := w.openLog(found, isOwn, needsLog); err != nil {
			return err
		}
	}
	w.publish()
	w.upgrade()
	s.loadNames(&w.view)
	if err := w.Commit(); err != nil {
		return err
	}
	unmap(w.tx)
	if s.mode != ReadOnly {
		uncache(s.file)
	}
	return nil
}

func (w *Writer) openLog(found logged, isOwn, needsLog bool) (err error) {
	s, l := w.store, &w.log
	l.file, err = os.OpenFile(s.path+LogSuffix, os.O_RDWR|os.O_CREATE|syscall.O_NOFOLLOW, 0o600)
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return syncFolder(s.path) // Each commit is a checkpoint.
	} else if err != nil {
		return err
	}
	adopt(l.file)
	// Either file may have got its name from a process that was killed before this.
	if err := syncFolder(s.path); err != nil {
		return err
	}
	if !isOwn && !needsLog {
		return l.file.Truncate(0)
	}
	uncache(l.file)
	if l.size = found.log.Size(); !isOwn {
		err = l.restart(l.checkpoint, l.size)
		found.end = firstFrame
	}
	if needsLog {
		l.next = found.end
	}
	return err
}

// replaceLog is for one that someone has deleted. Its commits are still in memory.
func (w *Writer) replaceLog() error {
	if err := w.checkpoint(true); err != nil {
		return err
	}
	_ = w.log.file.Close() // Nothing needs it now.
	w.log = logFile{checkpoint: w.log.checkpoint}
	return w.openLog(logged{}, false, false)
}
