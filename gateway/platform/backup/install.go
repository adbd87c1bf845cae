package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"roomgate/gateway/platform/disk"
)

// These are in the state folder, which may be a disk of its own.
const (
	stagingName = "restore.new"
	asidePrefix = "before-restore-"
	// unplacedFolder is in the folder of what is replaced.
	unplacedFolder = "from-backup"
)

// step is called between any two changes to what is in use. Tests fail in it.
var step = func() error { return nil }

// install unpacks the backup beside the state, and then swaps the two by renaming.
func (r *restorer) install(ctx context.Context) (err error) {
	dir, existing := r.at.StateDir, disk.Nearest(r.at.StateDir)
	staging := filepath.Join(dir, stagingName)
	defer func() {
		for made := dir; err != nil && made != existing; made = filepath.Dir(made) {
			_ = os.Remove(made) // It stays if it holds anything.
		}
	}()
	if err := cmp.Or(disk.OwnerOf(dir).MakeFolder(filepath.Dir(dir), 0o755), r.owners.state.MakeFolder(dir, 0o700)); err != nil {
		return err
	}
	if err := r.claim(staging); err != nil {
		return err
	}
	defer os.RemoveAll(staging)
	if err := r.unpack(ctx, staging); err != nil {
		return err
	}
	resumed := CheckWhole(dir) != nil
	if err := r.mark(); err != nil {
		return err
	}
	marker := filepath.Join(dir, markerName)
	// A daemon may have started meanwhile, where there was no file to lock.
	if err := r.lock(ctx); err != nil && resumed {
		return err
	} else if err != nil {
		return errors.Join(err, os.Remove(marker), os.Remove(r.aside))
	}
	if err := r.swap(staging); err != nil {
		return fmt.Errorf("%w; the restore has not finished, so run it again. What it has replaced is in %s", err, r.aside)
	}
	_ = os.Remove(r.aside) // It stays if it holds anything.
	return cmp.Or(os.Remove(marker), disk.SyncFolder(dir))
}

// claim leaves an empty folder that no other restore is using.
func (r *restorer) claim(staging string) error {
	if info, err := os.Lstat(staging); err != nil || !info.IsDir() {
		_ = os.Remove(staging) // Mkdir tells if it matters.
		if err := os.Mkdir(staging, 0o700); err != nil {
			return err
		}
	}
	if err := r.held.take(r.at.StateDir, []string{stagingName}, syscall.LOCK_EX); err != nil {
		return fmt.Errorf("%w by another restore; let that finish", err)
	}
	entries, err := os.ReadDir(staging)
	for _, entry := range entries {
		err = cmp.Or(err, os.RemoveAll(filepath.Join(staging, entry.Name())))
	}
	return err
}

func (r *restorer) unpack(ctx context.Context, staging string) (err error) {
	state := filepath.Join(staging, stateFolder)
	for _, name := range append([]string{stateFolder}, r.Folders...) {
		err = cmp.Or(err, os.MkdirAll(filepath.Join(staging, name), 0o700))
	}
	for _, f := range r.Files {
		if path := filepath.Join(staging, f.Name); err == nil {
			err = cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), disk.Create(path, func(to *os.File) error { return r.extract(ctx, f, to) }))
		}
	}
	if err != nil {
		return err
	}
	warnings, err := r.Prepare(state, r.at.StateDir)
	if err != nil {
		return errors.New(strings.ReplaceAll(err.Error(), state+"/", "the backup's "))
	}
	r.warnings = append(r.warnings, warnings...)
	return filepath.WalkDir(state, func(path string, d fs.DirEntry, err error) error {
		if err != nil || !d.IsDir() {
			return cmp.Or(err, r.owners.state.Give(path, 0o600))
		}
		return cmp.Or(r.owners.state.Give(path, 0o700), disk.SyncFolder(path))
	})
}

// mark keeps the daemon from starting. After a restore that was cut short, it
// goes on with that one's folder, so that what was there before stays together.
func (r *restorer) mark() error {
	marker := filepath.Join(r.at.StateDir, markerName)
	if name := readText(marker, maxText); strings.HasPrefix(name, asidePrefix) && filepath.Base(name) == name {
		r.aside = filepath.Join(r.at.StateDir, name)
		// In a folder of the service's, links could lead anywhere.
		if info, err := os.Lstat(r.aside); err == nil && info.IsDir() && info.Mode().Perm() == 0o700 && disk.OwnerOf(r.aside).User == os.Geteuid() {
			return nil
		}
	}
	for n := 1; n == 1 || disk.Exists(r.aside); n++ { // A date would not do, as the clock may be wrong.
		r.aside = filepath.Join(r.at.StateDir, asidePrefix+strconv.Itoa(n))
	}
	if err := os.Mkdir(r.aside, 0o700); err != nil {
		return err
	}
	return replace(marker, strings.NewReader(filepath.Base(r.aside)), r.owners.state, 0o600)
}

// swap can be cut short anywhere, and done again.
func (r *restorer) swap(staging string) error {
	if err := r.swapState(filepath.Join(staging, stateFolder)); err != nil {
		return err
	}
	for _, change := range r.configChanges() {
		if err := r.apply(change, staging); err != nil {
			return err
		}
	}
	for _, f := range r.Files {
		if !r.isElsewhere(f) {
			continue
		}
		if err := move(filepath.Join(staging, f.Name), filepath.Join(r.aside, unplacedFolder, f.Name)); err != nil {
			return err
		}
	}
	if identity := r.Identity(r.at, r.restored.settings); identity != nil && r.ID != "" && identity.Name() != r.ID {
		return r.apply(change{path: identity.File, text: identity.encode(r.ID)}, staging)
	}
	return nil
}

func (r *restorer) swapState(restored string) error {
	dir, before := r.at.StateDir, filepath.Join(r.aside, stateFolder)
	present, err := os.ReadDir(dir)
	present = slices.DeleteFunc(present, func(e fs.DirEntry) bool {
		return slices.Contains([]string{stagingName, markerName, "lost+found"}, e.Name()) || strings.HasPrefix(e.Name(), asidePrefix)
	})
	incoming, incomingErr := os.ReadDir(restored)
	if err := cmp.Or(err, incomingErr); err != nil {
		return err
	}
	alone := len(present) == 0 || r.hasFolderToItself(before)
	for _, e := range present {
		path, name := filepath.Join(dir, e.Name()), e.Name()
		switch {
		case !disk.Exists(filepath.Join(restored, name)) && (!alone && !r.owns(name) || isBackup([]byte(readText(path, markSize)))):
		case disk.Exists(filepath.Join(before, name)): // It has come with the restore that was cut short.
			err = os.RemoveAll(path)
		default:
			err = move(path, filepath.Join(before, name))
		}
		if err != nil {
			return err
		}
	}
	for _, e := range incoming {
		if err := move(filepath.Join(restored, e.Name()), filepath.Join(dir, e.Name())); err != nil {
			return err
		}
	}
	if err := r.keepSecrets(before); err != nil || !alone {
		return err
	}
	target, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return err
	}
	return r.owners.state.Give(target, 0o700)
}

// hasFolderToItself goes by the mode, which a daemon closes only where the folder is its own.
func (r *restorer) hasFolderToItself(before string) bool {
	info, err := os.Stat(r.at.StateDir)
	if _, holdsConfig := within(r.at.StateDir, r.at.Config); err != nil || holdsConfig {
		return false
	}
	return r.at.StateDir == r.Packaged.StateDir || info.Mode().Perm()&0o077 == 0 && (r.hasDatabase(r.at.StateDir) || r.hasDatabase(before))
}

// keepSecrets brings back those that have been moved aside with the state.
func (r *restorer) keepSecrets(before string) error {
	for _, name := range r.Secrets {
		path := r.pathOf(name, r.at)
		inState, isInState := within(r.at.StateDir, path)
		if from := filepath.Join(before, inState); isInState && !disk.Exists(path) && disk.Exists(from) && staysIn(before, filepath.Dir(from)) {
			if err := cmp.Or(r.owners.state.MakeFolder(filepath.Dir(path), 0o700), os.Link(from, path), disk.SyncFolder(filepath.Dir(path))); err != nil {
				return err
			}
		}
	}
	return nil
}

func move(from, to string) error {
	if err := step(); err != nil {
		return err
	}
	if err := disk.MakeFolder(filepath.Dir(to)); err != nil {
		return err
	}
	return cmp.Or(os.Rename(from, to), disk.SyncFolder(filepath.Dir(to)), disk.SyncFolder(filepath.Dir(from)))
}

// apply copies, as the configuration may be on another disk.
func (r *restorer) apply(c change, staging string) error {
	if err := r.keepAside(c.path); err != nil {
		return err
	}
	if c.remove {
		return cmp.Or(os.Remove(c.path), disk.SyncFolder(filepath.Dir(c.path)))
	}
	var content io.Reader = bytes.NewReader(c.text)
	if c.text == nil {
		file, err := os.Open(filepath.Join(staging, c.Name))
		if err != nil {
			return err
		}
		defer file.Close()
		content = file
	}
	if err := r.owners.config.MakeFolder(filepath.Dir(c.path), 0o755); err != nil {
		return err
	}
	owner, mode := r.owners.ofConfig(c.Private)
	return replace(c.path, content, owner, mode)
}

func (r *restorer) keepAside(path string) error {
	kept := filepath.Join(r.aside, r.at.name(path))
	if err := step(); err != nil || !disk.Exists(path) || disk.Exists(kept) {
		return err
	}
	if !staysIn(r.aside, filepath.Dir(kept)) {
		return fmt.Errorf("%s leads outside %s", filepath.Dir(kept), r.aside)
	}
	if err := disk.OwnerOf(r.aside).MakeFolder(filepath.Dir(kept), 0o700); err != nil {
		return err
	}
	if target, err := os.Readlink(path); err == nil {
		return os.Symlink(target, kept)
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return replace(kept, content, disk.OwnerOf(r.aside), 0o600)
}
