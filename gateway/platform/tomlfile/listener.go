package config

import (
	"net"
	"net/netip"
	"strconv"
)

// HTTP is the [http] table. Listen is empty when there is no page.
type HTTP struct {
	Listen   string
	Password Secret
}

// HTTP reads the table as [http].
func (t Table) HTTP() HTTP { return t.loader.readHTTP(t.table) }

func (l *loader) readHTTP(t *table) HTTP {
	h := HTTP{Listen: t.String("listen", ""), Password: l.readPassword(t)}
	if t.fields["password"] != nil {
		t.Reject("password", inlinePassword)
	}
	if h.Listen == "" {
		return HTTP{}
	}
	host, port, err := net.SplitHostPort(h.Listen)
	_, portErr := strconv.ParseUint(port, 10, 16)
	address, hostErr := netip.ParseAddr(host)
	switch {
	case err != nil || portErr != nil || hostErr != nil && host != "" && host != "localhost":
		t.Reject("listen", `%.70q is not an address and a port; write "127.0.0.1:8080", or ":8080" for every network`, h.Listen)
	case host != "localhost" && !address.IsLoopback() && !t.Has("password_file"):
		t.Reject("listen", `reaches beyond this machine, and the page shows where people are; add a password_file, or write "127.0.0.1:%s"`, port)
	}
	return h
}
