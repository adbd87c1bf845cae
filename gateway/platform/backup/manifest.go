package backup

import (
	"bytes"
	"io/fs"
	"time"
)

const (
	// format changes when an older version would misread a backup.
	format = 1
	// A backup's first entry is empty, and says what it is. Its last is the manifest.
	firstName    = "roomgate-backup"
	manifestName = "manifest.json"
	// markSize bytes hold the name of the first.
	markSize = 64
	// maxEntries bounds the files and folders in a backup.
	maxEntries = 50_000
)

// manifest says what a backup holds. Its JSON may only gain fields.
type manifest struct {
	Format  int       `json:"format"`
	Program string    `json:"program"`
	Version string    `json:"version"`
	Time    time.Time `json:"time"`
	// ID is the name of the program's Identity, if it has one.
	ID string `json:"id,omitempty"`
	// Config is the name of the main file, if there is one.
	Config  string   `json:"config,omitempty"`
	Folders []string `json:"folders,omitempty"`
	Files   []file   `json:"files"`
	// Secrets are the names of the files that were left out.
	Secrets []string `json:"secrets_left_out,omitempty"`
	// Faults say what could not be read.
	Faults []string `json:"faults,omitempty"`
}

type file struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
	// Private is set unless every user could read it, and for any secret.
	Private bool `json:"private,omitempty"`
	// Hidden is set if secrets were taken out of its text.
	Hidden bool `json:"secrets_left_out,omitempty"`
}

func isPrivate(mode fs.FileMode) bool { return mode&0o004 == 0 }

func isBackup(head []byte) bool {
	const nameOffset = 30
	return len(head) > nameOffset && bytes.HasPrefix(head, []byte("PK")) && bytes.HasPrefix(head[nameOffset:], []byte(firstName))
}
