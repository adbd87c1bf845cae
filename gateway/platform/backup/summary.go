package backup

import (
	"fmt"
	"path/filepath"
	"strings"

	"roomgate/gateway/platform/disk"
	"roomgate/gateway/platform/text"
)

// summary is the outcome, for people.
func (s *saver) summary(target string, size int64) string {
	what := s.at.StateDir
	if s.manifest.Config != "" {
		what += " and the configuration " + s.at.Config
	}
	lines := []string{fmt.Sprintf("Saved %s in %s: %s, %s.", what, target, text.Count(len(s.manifest.Files), "file"), showSize(size))}
	var leftOut []string
	for _, name := range s.manifest.Secrets {
		leftOut = append(leftOut, s.at.path(name))
	}
	for _, f := range s.manifest.Files {
		if f.Hidden {
			leftOut = append(leftOut, s.at.path(f.Name)+" (where it now says "+hidden+")")
		}
	}
	lines = appendList(lines, "These may hold secrets, and are left out. Keep them somewhere safe, or add --secrets:", leftOut)
	if s.withSecrets {
		lines = append(lines, "It holds the passwords and keys, and is not encrypted.")
	}
	return showLines(lines)
}

// summary is the outcome, for people.
func (r *restorer) summary() string {
	what := r.at.StateDir
	if r.restoresConfig() {
		what += " and the configuration " + r.at.Config
	}
	lines := []string{fmt.Sprintf("Restored %s, as of %s.", what, r.Time.Local().Format("2006-01-02 15:04 MST"))}
	if identity := r.Identity(r.at, r.restored.settings); identity != nil && r.ID != "" {
		lines = append(lines, "It keeps the id "+identity.Name()+".")
	}
	lines = append(lines, r.notes...)
	if disk.Exists(r.aside) {
		lines = append(lines, "What was there before is in "+r.aside+". Delete that once all is well.")
	}
	var kept, missing, commands, unplaced []string
	for _, name := range r.Secrets {
		if path := r.pathOf(name, r.at); !filepath.IsAbs(path) {
			continue
		} else if disk.Exists(path) {
			kept = append(kept, path)
		} else {
			missing = append(missing, path)
		}
	}
	for _, f := range r.Files {
		path, offered := r.pathOf(f.Name, r.at), filepath.Join(r.aside, unplacedFolder, f.Name)
		switch elsewhere := r.isElsewhere(f); {
		case elsewhere && filepath.IsAbs(path) && !disk.Exists(path):
			commands = append(commands, r.owners.installCommand(offered, path, f.Private))
		case elsewhere:
			unplaced = append(unplaced, offered)
		case f.Hidden && strings.Contains(readText(path, maxText), hidden):
			missing = append(missing, path+" (where it says "+hidden+")")
		}
	}
	lines = appendList(lines, "These secrets were left out of the backup, and stay as they are:", kept)
	lines = appendList(lines, "These secrets were left out of the backup, and are missing. Put them back"+r.owners.advice()+":", missing)
	lines = appendList(lines, "These files of the backup are not put in place of this machine's:", unplaced)
	lines = appendList(lines, "Files are missing outside those folders, where a restore does not write. These commands put them back:", commands)
	return showLines(append(lines, strings.Split(r.Advice(r.Time), "\n")...))
}

func appendList(lines []string, heading string, items []string) []string {
	if len(items) > 0 {
		lines = append(lines, heading)
	}
	for _, item := range items {
		lines = append(lines, "  "+item)
	}
	return lines
}

func showLines(lines []string) (shown string) {
	for _, line := range lines {
		shown += text.Printable(line) + "\n"
	}
	return shown
}

func showSize(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", (bytes+1023)>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
