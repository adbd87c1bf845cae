package backup

import (
	"archive/zip"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"roomgate/gateway/platform/tomlfile"
)

// archive is a backup whose manifest agrees with its list of entries.
type archive struct {
	manifest
	entries map[string]*zip.File
	// size is that of all files, unpacked.
	size int64
}

// errDamaged is wrapped by what says how.
var errDamaged = errors.New("is damaged or has been changed")

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s; copy it again, or take an earlier backup", errDamaged, fmt.Sprintf(format, args...))
}

// isValidName is true of a plain path below one of a backup's folders.
func isValidName(name string) bool {
	folder, rest, _ := strings.Cut(name, "/")
	return slices.Contains([]string{stateFolder, configFolder, outsideFolder}, folder) && fs.ValidPath(rest) && rest != "." && utf8.ValidString(rest) &&
		!strings.ContainsFunc(rest, unicode.IsControl) && !strings.Contains(rest, `\`) && (folder != stateFolder || !isTransient(strings.Split(rest, "/")[0]))
}

// openArchive returns errors that continue a sentence about the file.
func (p Program) openArchive(content io.ReaderAt, size int64) (*archive, error) {
	head := make([]byte, markSize)
	_, _ = content.ReadAt(head, 0) // A short file is no backup.
	notOurs := fmt.Errorf("is no backup of %s; make one with `%[1]s backup FILE`", p.Name)
	r, err := zip.NewReader(content, size)
	if err != nil && isBackup(head) {
		return nil, damaged("its end is missing")
	} else if err != nil {
		return nil, notOurs
	}
	a := &archive{entries: map[string]*zip.File{}}
	for _, e := range r.File {
		if a.entries[e.Name] != nil {
			return nil, damaged("it holds %.200q twice", e.Name)
		}
		a.entries[e.Name] = e
	}
	if a.entries[manifestName] == nil && a.entries[firstName] == nil {
		return nil, notOurs
	}
	if err := a.readManifest(); err != nil {
		return nil, damaged("its %s cannot be read: %v", manifestName, err)
	}
	switch {
	case a.Format < 1 || !tomlfile.IsName(a.Program):
		return nil, notOurs
	case a.Program != p.Name:
		return nil, fmt.Errorf("is a backup of %s; run `%[1]s restore`", a.Program)
	case a.Format > format:
		return nil, fmt.Errorf("was made by the newer %s %.40q (format %d; this one reads %d); upgrade %[1]s", p.Name, a.Version, a.Format, format)
	}
	return a, a.checkNames()
}

func (a *archive) readManifest() error {
	if a.entries[manifestName] == nil {
		return fs.ErrNotExist
	}
	r, err := a.entries[manifestName].Open()
	if err != nil {
		return err
	}
	defer r.Close()
	text, err := io.ReadAll(io.LimitReader(r, maxText))
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, &a.manifest); err != nil && a.Format <= format {
		return err
	}
	return nil
}

func (a *archive) checkNames() error {
	if len(a.Files)+len(a.Folders) > maxEntries {
		return damaged("it has over %d files", maxEntries)
	}
	listed := map[string]bool{firstName: true, manifestName: true}
	names := slices.Concat(a.Secrets, a.Folders)
	for _, f := range a.Files {
		names = append(names, f.Name)
	}
	if i := slices.IndexFunc(names, func(name string) bool { return !isValidName(name) }); i >= 0 {
		return damaged("the path %.200q leads outside the folders that a restore may write", names[i])
	}
	for _, f := range a.Files {
		switch e := a.entries[f.Name]; {
		case e == nil || listed[f.Name]:
			return damaged("%s is missing", f.Name)
		case !e.Mode().IsRegular():
			return damaged("%s is a link or a device, which may lead outside", f.Name)
		case f.Size < 0 || f.Size > math.MaxInt64/2/maxEntries || uint64(f.Size) != e.UncompressedSize64:
			return damaged("%s does not have the size that its manifest gives", f.Name)
		}
		listed[f.Name], a.size = true, a.size+f.Size
	}
	for name, e := range a.entries {
		if !filepath.IsLocal(name) {
			return damaged("the path %.200q leads outside the folders that a restore may write", name)
		} else if !listed[name] && !e.Mode().IsDir() {
			return damaged("%.200q is not in its manifest", name)
		}
	}
	for _, name := range names[len(a.Secrets):] {
		for dir := filepath.Dir(name); dir != "."; dir = filepath.Dir(dir) {
			if listed[dir] {
				return damaged("%s is both a file and a folder", dir)
			}
		}
	}
	if a.Config != "" && (!listed[a.Config] || filepath.Dir(a.Config) != configFolder) || a.ID != "" && !tomlfile.IsName(a.ID) {
		return damaged("its manifest names no valid configuration or id")
	}
	return nil
}

// extract never writes more than the file's size, and fails unless all of it was right.
func (a *archive) extract(ctx context.Context, f file, to io.Writer) error {
	r, err := a.entries[f.Name].Open()
	if err != nil {
		return damaged("%s cannot be read: %v", f.Name, err)
	}
	defer r.Close()
	hash, out := sha256.New(), &watchedWriter{ctx: ctx, to: to}
	_, err = io.Copy(io.MultiWriter(hash, out), r)
	switch {
	case out.err != nil:
		return out.err
	case err != nil:
		return damaged("%s cannot be read: %v", f.Name, err)
	case hex.EncodeToString(hash.Sum(nil)) != f.SHA256:
		return damaged("%s fails its checksum", f.Name)
	}
	return nil
}

func (a *archive) verify(ctx context.Context) error {
	for _, f := range a.Files {
		if err := a.extract(ctx, f, io.Discard); err != nil {
			return err
		}
	}
	return nil
}

// isSource is true of the main file and its drop-ins.
func (a *archive) isSource(name string) bool {
	return name == a.Config || filepath.Dir(name) == configFolder+"/conf.d" && filepath.Ext(name) == ".toml"
}

// configuration names its files as they will be called, beside the main one at path.
func (a *archive) configuration(ctx context.Context, schema *tomlfile.Schema, path string) (c configuration, err error) {
	var size int64
	for _, f := range a.Files {
		if !a.isSource(f.Name) {
			continue
		}
		if size += f.Size; size > 2*maxText {
			return c, damaged("its configuration is over %s", showSize(maxText))
		}
		var content bytes.Buffer
		if err := a.extract(ctx, f, &content); err != nil {
			return c, err
		}
		c.add(schema, tomlfile.Source{Name: a.pathOf(f.Name, Places{Config: path}), Text: content.Bytes()})
	}
	return c, nil
}

// pathOf is [Places.path], but the main file takes the name that it has here.
func (a *archive) pathOf(name string, at Places) string {
	if name == a.Config {
		return at.Config
	}
	return at.path(name)
}
