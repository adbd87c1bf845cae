package backup

import (
	"archive/zip"
	"bufio"
	"bytes"
	"compress/flate"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// headSize holds any file that may be a credential.
const headSize = 1 << 20

// saver writes one backup.
type saver struct {
	Program
	at           Places
	config       configuration
	references   []Reference
	identityFile string
	withSecrets  bool

	manifest manifest
	warnings []string
	zip      *zip.Writer
	names    map[string]bool
	// secrets are the named ones, under any of their names.
	secrets map[inode]bool
	buffer  *bufio.Reader
}

// newSaver takes the state folder from the configuration, unless at has one.
func (p Program) newSaver(at Places, withSecrets bool) (*saver, error) {
	at, err := at.absolute()
	if err != nil {
		return nil, err
	}
	s := &saver{
		Program: p, at: at, config: p.readConfiguration(at.Config), withSecrets: withSecrets,
		names: map[string]bool{}, secrets: map[inode]bool{}, buffer: bufio.NewReaderSize(nil, headSize),
		manifest: manifest{Format: format, Program: p.Name, Version: p.Version, Time: time.Now().UTC().Truncate(time.Second)},
	}
	if s.at.StateDir == "" {
		s.at.StateDir, _ = s.config.stateDir(at.configDir())
	}
	if s.at.StateDir == "" {
		s.at.StateDir = p.defaultStateDir()
	}
	s.references = p.references(s.config, s.at)
	for _, r := range s.references {
		if id, ok := inodeOf(r.Path); ok && r.Secret {
			s.secrets[id] = true
		}
	}
	if identity := p.Identity(s.at, s.config.settings); identity != nil {
		s.manifest.ID, s.identityFile = identity.Name(), identity.File
	}
	return s, errors.Join(s.config.closed(), CheckWhole(s.at.StateDir))
}

func (s *saver) fault(path, why string) {
	s.manifest.Faults = append(s.manifest.Faults, path+" "+why)
}

func (s *saver) write(ctx context.Context, to io.Writer) error {
	s.zip = zip.NewWriter(&watchedWriter{ctx: ctx, to: to})
	compressor, _ := flate.NewWriter(nil, flate.BestSpeed) // The level is valid, and suits a Pi.
	s.zip.RegisterCompressor(zip.Deflate, func(w io.Writer) (io.WriteCloser, error) {
		compressor.Reset(w)
		return compressor, nil
	})
	if _, err := s.create(firstName); err != nil {
		return err
	}
	if err := s.addState(ctx); err != nil {
		return err
	}
	if err := s.addConfiguration(); err != nil {
		return err
	}
	if count := len(s.manifest.Files) + len(s.manifest.Folders); count > maxEntries {
		return fmt.Errorf("there are %d files and the limit is %d; give %s a state_dir of its own", count, maxEntries, s.Name)
	}
	w, err := s.create(manifestName)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	if err := encoder.Encode(s.manifest); err != nil {
		return err
	}
	return s.zip.Close()
}

func (s *saver) create(name string) (io.Writer, error) {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: s.manifest.Time}
	header.SetMode(0o600)
	return s.zip.CreateHeader(header)
}

func (s *saver) addConfiguration() error {
	for _, fault := range s.config.faults {
		s.fault("the configuration", "is not whole: "+fault.Error())
	}
	for _, source := range s.config.sources {
		name, _ := within(s.at.configDir(), source.Name)
		name = filepath.Join(configFolder, name)
		if err := s.addNamed(name, source.Name, bytes.NewReader(source.Text)); err != nil {
			return err
		}
		if source.Name == s.at.Config && s.names[name] {
			s.manifest.Config = name
		}
	}
	for _, r := range s.references {
		name := s.at.name(r.Path)
		// What a link in the state folder leads to must not come back as the service's own file.
		if target, err := filepath.EvalSymlinks(r.Path); err == nil && strings.HasPrefix(name, stateFolder+"/") && !staysIn(s.at.StateDir, target) {
			name = s.at.name(target)
		}
		if s.names[name] {
			continue
		}
		if r.Secret && !s.withSecrets {
			s.leaveOut(name)
			continue
		}
		if err := s.addReferenced(name, r.Path); err != nil {
			return err
		}
		s.names[name] = true
	}
	return nil
}

func (s *saver) addReferenced(name, path string) error {
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrPermission) {
		return err
	} else if err != nil || !info.Mode().IsRegular() {
		s.warnings = append(s.warnings, path+" is named in the configuration, but there is no such file")
		return nil
	}
	content, err := os.Open(path)
	if err != nil {
		return err
	}
	defer content.Close()
	return s.addNamed(name, path, content)
}

func (s *saver) addNamed(name, path string, content io.Reader) error {
	if !isValidName(name) {
		s.warnings = append(s.warnings, path+" is left out for its name")
		return nil
	}
	info, err := os.Stat(path)
	return s.add(file{Name: name, Private: err != nil || isPrivate(info.Mode())}, path, content)
}

func (s *saver) leaveOut(name string) {
	if isValidName(name) && !s.names[name] {
		s.manifest.Secrets, s.names[name] = append(s.manifest.Secrets, name), true
	}
}

// add is where every file passes, so that it alone decides on secrets.
func (s *saver) add(f file, path string, content io.Reader) error {
	s.buffer.Reset(content)
	content = s.buffer
	head, _ := s.buffer.Peek(headSize) // A short file has less.
	hider, secret := s.hiderFor(f.Name, path), s.isSecret(path, head)
	switch {
	case s.names[f.Name] || isBackup(head):
		return nil
	case secret && !s.withSecrets:
		s.leaveOut(s.at.name(path))
		return nil
	case hider != nil:
		whole, err := io.ReadAll(io.LimitReader(content, maxText))
		if err != nil {
			return fmt.Errorf("read %s: %w", path, err)
		}
		without := hider(whole)
		if secret = secret || !bytes.Equal(whole, without); secret && !s.withSecrets {
			whole, f.Hidden, secret = without, true, false
		}
		content = io.MultiReader(bytes.NewReader(whole), content)
	}
	w, err := s.create(f.Name)
	if err != nil {
		return err
	}
	hash := sha256.New()
	if f.Size, err = io.Copy(io.MultiWriter(w, hash), content); err != nil {
		return err
	}
	f.SHA256, f.Private = hex.EncodeToString(hash.Sum(nil)), f.Private || secret
	s.manifest.Files, s.names[f.Name] = append(s.manifest.Files, f), true
	return nil
}

func (s *saver) hiderFor(name, path string) func([]byte) []byte {
	switch {
	case s.config.has(path) || strings.Contains(filepath.Base(name), ".toml"):
		return hideInTOML
	case slices.ContainsFunc(s.Quoting, func(quoting string) bool { return strings.Contains(name, quoting) }):
		return hideInJSON
	}
	return nil
}
