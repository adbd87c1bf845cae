package backup

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"roomgate/gateway/platform/text"
	"roomgate/gateway/platform/tomlfile"
)

const (
	hidden = "LEFT-OUT"
	// secretKey is the name of a key that has the secret itself, and not its file.
	secretKey   = `["']?(?:[\w-]*[_-])?(?:password|passwd|passphrase|secret|token|api_?key)["']?[ \t]*[=:][ \t]*`
	quotedValue = `"""(?s:\\.|[^\\])*?"{3,5}|'''(?s:.*?)'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'`
)

// inlineSecrets are refused by both programs, but a broken file or a comment may hold them.
// The first group stays.
var inlineSecrets = []struct {
	pattern     func() *regexp.Regexp
	replacement string
}{
	{text.Pattern(`(?im)^([ \t#]*` + secretKey + `)(?:` + quotedValue + `|[^\s{][^\r\n]*)`), `${1}"` + hidden + `"`},
	{text.Pattern(`(?i)((?:[{,#][ \t]*password|#[ \t]*token)[ \t]*[=:][ \t]*)(?:` + quotedValue + `|[^\s,}]+)`), `${1}"` + hidden + `"`},
	{text.Pattern(`(\w://[^\s"'/:@]*:)[^\s"']*[^\s"']@`), `${1}` + hidden + `@`},
	{text.Pattern(`(?i)(\bhttps?://)[^\s"'/:@]+@`), `${1}` + hidden + `@`},
	{text.Pattern(`(?i)((?:[?&]|\w )[\w-]*(?:password|secret|token|signature|api[_-]?key)=|[?&](?:p|key|sig|jwt|auth)=)[^\s"'&]+`), `${1}` + hidden},
	// A broker may call its token anything.
	{text.Pattern(`(?i)(\bwss?://[^\s"'?]*\?)[^\s"']+`), `${1}` + hidden},
	{text.Pattern(`(?s)(-----BEGIN [A-Z ]*PRIVATE KEY-----).*?-----END`), `${1}` + hidden + `-----END`},
}

func hide(toml string) string {
	for _, secret := range inlineSecrets {
		toml = secret.pattern().ReplaceAllString(toml, secret.replacement)
	}
	return toml
}

// hideInTOML leaves a file without secrets as it is, in whatever encoding.
func hideInTOML(content []byte) []byte {
	content = []byte(hide(string(content))) // A shell may have appended plain lines to UTF-16.
	decoded := text.Decode(content)
	if without := hide(decoded); without != decoded {
		return []byte(without)
	}
	return content
}

// hideInJSON is hideInTOML for each of the strings.
func hideInJSON(content []byte) []byte {
	return regexp.MustCompile(`"(?:\\.|[^"\\\n])*"`).ReplaceAllFunc(content, func(quoted []byte) []byte {
		var decoded string
		if json.Unmarshal(quoted, &decoded) != nil || !strings.ContainsAny(decoded, "=@-") {
			return quoted
		}
		if without := hide(decoded); without != decoded {
			quoted, _ = json.Marshal(without) // A string always encodes.
		}
		return quoted
	})
}

// holdsKey finds a private key beside a certificate, or in a file that nothing names.
func holdsKey(head []byte) bool {
	for line := range bytes.Lines(head) {
		if bytes.HasSuffix(bytes.TrimSpace(line), []byte("PRIVATE KEY-----")) {
			return true
		}
	}
	return false
}

// secretWords are in the paths of secrets, and of earlier copies of the configuration.
var secretWords = []string{"pass", "pw", "secret", "token", "key", "cred", ".env", "config/", "backup", ".zip", ".tar", ".tgz"}

// isSecret judges a file by its place and its first bytes. Nothing marks a password that
// is no longer named, or an editor's copy of one. So a stray file in the state
// folder counts as one if it lies where secrets do, or is called like one.
func (s *saver) isSecret(path string, head []byte) bool {
	inState, isInState := within(s.at.StateDir, path)
	top, _, _ := strings.Cut(inState, "/")
	id, found := inodeOf(path)
	switch {
	case s.config.has(path):
		return false
	case found && s.secrets[id]:
		return true
	case isInState && s.owns(top): // A key in a database or a queue is part of someone's message.
		return holdsKey(head) && !bytes.Contains(head, []byte{0})
	case holdsKey(head):
		return true
	case !isInState || s.isNamed(path):
		return false
	}
	return strings.HasPrefix(s.at.name(path), configFolder+"/") ||
		slices.ContainsFunc(s.references, func(r Reference) bool { return r.Secret && filepath.Dir(r.Path) == filepath.Dir(path) }) ||
		slices.ContainsFunc(secretWords, func(word string) bool { return strings.Contains(strings.ToLower(inState), word) })
}

// isNamed is true of what the configuration has the program read, or write with the key "file".
func (s *saver) isNamed(path string) bool {
	return path == s.identityFile || slices.Contains(s.references, Reference{Path: path}) ||
		slices.ContainsFunc(s.config.settings, func(set tomlfile.Setting) bool {
			return set.Key == "file" && set.Text != "" && strings.HasPrefix(path, tomlfile.Resolve(s.at.configDir(), set.Text))
		})
}
