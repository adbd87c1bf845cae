package config

import (
	"crypto/tls"
	"fmt"
	"slices"
	"strings"

	"roomgate/gateway/model/record"
)

// File is the configuration of another program than the gateway, read with the
// same parser and reported on in the same words.
type File struct {
	loader *loader
	root   *table
	tables []Table
}

// Table is one table of a File. A wrong key is reported, and reads as its fallback.
type Table struct {
	*table
	loader *loader
	header string
}

// UseSections gives the parser another program's [single] and [[listed]]
// tables in place of the gateway's. Call it from init: it holds for the whole
// process, which can then Open its own files but Load no gateway's.
func UseSections(single, listed []string) { singleSections, listedSections = single, listed }

// Open reads the file at path, then conf.d/*.toml beside it. It fails only if
// they cannot be read; mistakes in them are left for Finish.
func Open(path string) (*File, error) {
	r := &report{}
	sources := readSources(path, r)
	if err := r.err(); err != nil {
		return nil, err
	}
	l := newLoader(sources, nil)
	root := l.parse(sources)
	if root == nil {
		return nil, l.err()
	}
	return &File{loader: l, root: root}, nil
}

// Table returns [section], which is empty if the file has none.
func (f *File) Table(section string) (t Table, present bool) {
	t = Table{f.loader.single(f.root, section), f.loader, "[" + section + "]"}
	f.tables = append(f.tables, t)
	return t, f.root.sound(section)
}

// Tables returns the [[section]] tables, which messages call by their nameKey.
func (f *File) Tables(section, nameKey string) (tables []Table) {
	for _, item := range f.loader.listed(f.root, section, maxSensors) {
		t := Table{item, f.loader, "[[" + section + "]]"}
		if name := t.fields[nameKey]; name != nil && name.text != "" {
			t.name(fmt.Sprintf("%s %.70q", section, name.text), "")
		}
		tables = append(tables, t)
	}
	f.tables = append(f.tables, tables...)
	return tables
}

// Finish reports the keys that nothing has asked for. Its error is of type [Problems].
func (f *File) Finish() (warnings []Problem, err error) {
	for _, t := range append(f.tables, Table{table: f.root}) {
		for _, key := range t.keys() {
			if n := t.fields[key]; !slices.Contains(t.asked, key) && !n.faulted && !t.report.full() {
				t.report.problem(n.at, "%s", f.advice(t, key))
				n.faulted = true
			}
		}
		t.finish()
	}
	return f.loader.inFileOrder(f.loader.warnings), f.loader.err()
}

// advice stands in for adviseOn, which knows where the gateway's keys belong.
func (f *File) advice(t Table, key string) string {
	what := "unknown key"
	if t.table == f.root && (t.fields[key].kind == tableKind || t.fields[key].kind == listKind) {
		what = "unknown table"
	}
	if guess := nearest(key, t.asked); guess != "" {
		return fmt.Sprintf("%s; did you mean %q?", what, guess)
	}
	if guess := t.absentSynonym(key); guess != "" {
		return fmt.Sprintf("%s; did you mean %q?", what, guess)
	}
	if i := slices.IndexFunc(f.tables, func(home Table) bool { return slices.Contains(home.asked, key) }); i >= 0 {
		return fmt.Sprintf("%s here; it belongs in %s", what, f.tables[i].header)
	}
	return fmt.Sprintf("%s; remove it or use one of: %s", what, strings.Join(slices.Sorted(slices.Values(t.asked)), ", "))
}

// Place returns where the key is, or else where it would go.
func (t Table) Place(key string) Place { return t.placeOf(key) }

// Warn notes something that does not stop the program.
func (t Table) Warn(key, format string, args ...any) { t.report.warn(t.placeOf(key), format, args...) }

// ID reads an id. Without a fallback, the key is required.
func (t Table) ID(key string, fallback record.ID) record.ID { return t.id(key, fallback) }

// Path reads a file's name, relative to the configuration's folder.
func (t Table) Path(key string) string { return t.path(key, t.loader.folder) }

// Prefix reads "prefix".
func (t Table) Prefix() string { return readPrefix(t.table) }

// Brokers reads "brokers".
func (t Table) Brokers() []Broker { return readBrokers(t.table) }

// Login reads the keys that an uplink has for its login to these brokers.
func (t Table) Login(brokers []Broker) Login { return t.loader.readLogin(t.table, "", brokers) }

// Password reads "password_file", and refuses "password".
func (t Table) Password() Secret {
	if t.fields["password"] != nil {
		t.Reject("password", inlinePassword)
	}
	return t.loader.readPassword(t.table)
}

// KeyPair reads "cert_file" and "key_file" of a server, if they are there.
func (t Table) KeyPair() []tls.Certificate {
	if t.Has("cert_file") != t.Has("key_file") {
		for _, key := range []string{"cert_file", "key_file"} {
			if !t.Has(key) {
				t.Reject(key, "is missing, and TLS needs both a certificate and its private key; add it")
			}
		}
	}
	return t.loader.readKeyPair(t.table)
}
