package backup

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"
	"strings"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/tomlfile"
)

// change is a file of the configuration that a restore writes or removes.
type change struct {
	file
	path string
	// text, if set, stands for what the backup has.
	text   []byte
	remove bool
}

func checksum(content []byte) string {
	sum := sha256.Sum256(content)
	return hex.EncodeToString(sum[:])
}

func hasContent(path string, f file) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() != f.Size {
		return false
	}
	content, err := os.Open(path)
	if err != nil {
		return false
	}
	defer content.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, content)
	return err == nil && hex.EncodeToString(hash.Sum(nil)) == f.SHA256
}

// configChanges leaves alone a file that is right already, with its owner, mode and links.
func (r *restorer) configChanges() (changes []change) {
	if !r.restoresConfig() {
		return nil
	}
	listed, keys := map[string]file{}, r.restored.keysOf(r.at.configDir())
	for _, f := range r.Files {
		path := r.pathOf(f.Name, r.at)
		// A certificate may have been renewed since, and is of no use without its key.
		staysWithKey := disk.Exists(path) && disk.Exists(keys[path]) && r.isLeftOut(keys[path])
		if r.isSource(f.Name) {
			listed[path] = f
		} else if strings.HasPrefix(f.Name, configFolder+"/") && path != r.at.Config && !staysWithKey && !hasContent(path, f) {
			changes = append(changes, change{file: f, path: path})
		}
	}
	for _, source := range r.restored.sources {
		f := listed[source.Name]
		f.Size, f.SHA256 = int64(len(source.Text)), checksum(source.Text)
		present, err := tomlfile.ReadUpTo(source.Name, maxText)
		if f.Hidden {
			present = hideInTOML(present)
		}
		if err != nil || !bytes.Equal(present, source.Text) {
			changes = append(changes, change{file: f, path: source.Name, text: append([]byte{}, source.Text...)})
		}
	}
	dropIns, _ := tomlfile.DropIns(r.at.Config) // What cannot be listed cannot be written either.
	for _, path := range dropIns {
		if !r.restored.has(path) {
			changes = append(changes, change{path: path, remove: true})
		}
	}
	return changes
}
