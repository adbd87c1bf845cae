package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"roomgate/gateway/platform/cli"
	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/text"
)

// stopPatience is for a daemon that has just been killed, or a command that is about to end.
const stopPatience = time.Second

// restorer puts one backup in place.
type restorer struct {
	Program
	*archive
	at Places
	// present is this machine's configuration, and restored the one that it gets.
	present, restored configuration
	owners            owners
	held              locks
	// used are the state folders that must have no daemon.
	used []string

	// aside is the folder of what is replaced.
	aside           string
	notes, warnings []string
}

// restore takes the state folder from the configurations, unless at has one.
func (p Program) restore(ctx context.Context, a *archive, at Places) (r *restorer, err error) {
	if at, err = at.absolute(); err != nil {
		return nil, err
	}
	r = &restorer{Program: p, archive: a, at: at, present: p.readConfiguration(at.Config), held: locks{}}
	defer r.held.release()
	// Nothing is written until all of these have passed.
	for _, check := range []func(context.Context) error{r.choosePlaces, r.lock, r.checkRoom, r.checkConfigFolder, r.verify} {
		if err := check(ctx); err != nil {
			return nil, err
		}
	}
	r.owners = p.ownersFor(r.at)
	return r, r.install(ctx)
}

// choosePlaces does not let a backup name just any folder for its state.
func (r *restorer) choosePlaces(ctx context.Context) (err error) {
	if err := r.present.closed(); err != nil {
		return err
	}
	if info, err := os.Stat(r.at.Config); err == nil && info.IsDir() {
		return cli.Usagef("--config names the folder %s; name the file, such as %s", r.at.Config, filepath.Join(r.at.Config, filepath.Base(r.Packaged.Config)))
	}
	here, _ := r.present.stateDir(r.at.configDir())
	running := cmp.Or(here, r.defaultStateDir())
	if !r.restoresConfig() {
		r.at.StateDir, r.restored = cmp.Or(r.at.StateDir, running), r.present
		r.used = []string{r.at.StateDir}
		return nil
	}
	if r.restored, err = r.configuration(ctx, r.Schema, r.at.Config); err != nil {
		return err
	}
	there, _ := r.restored.stateDir(r.at.configDir())
	there = cmp.Or(there, r.defaultStateDir())
	_, besideConfig := within(r.at.configDir(), there)
	switch r.at.StateDir = cmp.Or(r.at.StateDir, here); {
	case r.at.StateDir == "" && there != r.defaultStateDir() && (!besideConfig || !staysIn(r.at.configDir(), there)):
		return cli.Usagef("the backup's configuration keeps its state in %s, and this machine's does not; to restore it there, add --config %s --state-dir %[1]s, or name another folder",
			text.Printable(there), r.at.Config)
	case r.at.StateDir == "":
		r.at.StateDir = there
	case r.at.StateDir != there:
		r.restored.setStateDir(r.Schema.Sections[0].Name, r.at)
		r.notes = append(r.notes, fmt.Sprintf("The configuration now has state_dir = %q, in place of %s.", r.at.StateDir, there))
	}
	if r.used = []string{r.at.StateDir}; r.present.has(r.at.Config) {
		r.used = append(r.used, running)
	}
	return nil
}

func (r *restorer) restoresConfig() bool { return r.Config != "" && r.at.Config != "" }

func (r *restorer) lock(ctx context.Context) error {
	for _, dir := range r.used {
		err := whileLocked(ctx, stopPatience, func() error { return r.held.take(dir, r.Databases, syscall.LOCK_EX) })
		if errors.Is(err, errLocked) {
			return fmt.Errorf("%s is running, as %w; stop it first, with `sudo systemctl stop %[1]s`", r.Name, err)
		} else if err != nil && dir == r.at.StateDir {
			return err
		}
	}
	return nil
}

func (r *restorer) checkRoom(context.Context) error {
	for _, f := range r.Files {
		// A file may outgrow its quota by a commit.
		if name := strings.TrimPrefix(f.Name, stateFolder+"/"); slices.Contains(r.Databases, name) && f.Size > r.MaxDatabase+r.MaxDatabase/32 {
			return fmt.Errorf("the backup's %s has %s, and this system takes %s; install the 64-bit package, or lower quota on a machine that has it, let the file shrink, and back up again",
				name, showSize(f.Size), showSize(r.MaxDatabase))
		}
	}
	// What a restore that was killed has unpacked makes way.
	needed := r.size + spareBytes - sizeOf(filepath.Join(r.at.StateDir, stagingName))
	if free, ok := disk.Free(disk.Nearest(r.at.StateDir)); ok && free < needed {
		return fmt.Errorf("the backup needs %s in %s, and %s are free; free some space", showSize(needed), r.at.StateDir, showSize(free))
	}
	return nil
}

// checkConfigFolder finds what would stop a restore halfway, or lead it elsewhere.
func (r *restorer) checkConfigFolder(context.Context) error {
	const writable = 2
	var needed int64
	for _, change := range r.configChanges() {
		dir := disk.Nearest(filepath.Dir(change.path))
		if !staysIn(r.at.configDir(), dir) {
			return fmt.Errorf("%s is a link that leads outside %s; replace it with a folder", dir, r.at.configDir())
		}
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%s is in the way of a folder; move it", dir)
		}
		if info, err := os.Lstat(change.path); err == nil && !info.Mode().IsRegular() && info.Mode()&fs.ModeSymlink == 0 {
			return fmt.Errorf("%s is in the way of a file; move it", change.path)
		}
		if err := syscall.Access(dir, writable); err != nil {
			return &fs.PathError{Op: "write into", Path: dir, Err: err}
		}
		needed += change.Size
		if free, ok := disk.Free(dir); ok && free < needed {
			return fmt.Errorf("%s has no room for the configuration; free some space", dir)
		}
	}
	return nil
}

// isElsewhere is true of a file that has no place to which a restore may write, unless it is there already.
func (r *restorer) isElsewhere(f file) bool {
	folder, _, _ := strings.Cut(f.Name, "/")
	return folder == configFolder && !r.restoresConfig() || folder == outsideFolder && !hasContent(r.at.path(f.Name), f)
}

func (r *restorer) isLeftOut(path string) bool {
	return slices.ContainsFunc(r.Secrets, func(name string) bool { return r.pathOf(name, r.at) == path })
}
