package gateway

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"strings"
	"syscall"

	"roomgate/gateway/core/history"
	"roomgate/gateway/platform/text"
	"roomgate/store"
)

func openStore(stateDir string, log *slog.Logger) (*store.Store, error) {
	if err := os.MkdirAll(stateDir, 0o700); err != nil {
		return nil, fmt.Errorf("%w; set state_dir under [gateway] to a folder that this user can write", err)
	}
	if err := closeToOthers(stateDir); err != nil {
		log.Warn("other users can look into "+stateDir+"; give the gateway a state_dir of its own, with mode 0700", "error", err)
	}
	st, err := history.OpenStore(stateDir, store.Durable, log)
	switch {
	case errors.Is(err, store.ErrLocked):
		return nil, fmt.Errorf("%w, stop the gateway that runs, or give this one a state_dir of its own", err)
	case errors.Is(err, syscall.ENOSPC):
		return nil, fmt.Errorf("%w: %w; free some space there", store.ErrFailed, err)
	case err != nil:
		return nil, err
	}
	if s := st.Salvaged(); s != nil {
		fate := "is set aside as " + s.SetAside
		if s.SetAside == "" {
			fate = "could not be kept on the full disk"
		}
		log.Error(fmt.Sprintf("the store was damaged and %s; salvaged %s, %s and %s of history; lost %s that it knows of, and maybe parts of: %s. The card may be failing",
			fate, text.Count(s.Records, "undelivered record"), text.Count(s.Waiting, "waiting slot"), text.Count(s.History, "transaction"),
			text.Count(s.LostRecords, "record"), strings.Join(s.Incomplete, ", ")), "error", s.Damage)
	}
	return st, nil
}

// closeToOthers leaves alone a folder that looks shared, such as /tmp or /var/lib.
func closeToOthers(dir string) error {
	info, err := os.Stat(dir)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return err
	}
	entries, err := os.ReadDir(dir)
	foreign := func(entry fs.DirEntry) bool {
		return entry.IsDir() && !slices.Contains([]string{"models", "conf.d", "lost+found"}, entry.Name())
	}
	if err == nil && (info.Mode()&fs.ModeSticky != 0 || slices.ContainsFunc(entries, foreign)) {
		err = errors.New("it seems to be shared with other programs")
	}
	if err != nil {
		return err
	}
	return os.Chmod(dir, 0o700)
}
