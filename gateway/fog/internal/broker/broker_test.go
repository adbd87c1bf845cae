package broker

import (
	"context"
	"log/slog"
	"net/netip"
	"strings"
	"testing"
	"time"

	"roomgate/gateway/internal/config"
	"roomgate/gateway/internal/link"
)

var (
	anyPort = netip.MustParseAddrPort("127.0.0.1:0")
	quiet   = slog.New(slog.DiscardHandler)
)

func start(t *testing.T, dir string) *Broker {
	b, err := Start(anyPort, dir, quiet)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(b.Stop)
	return b
}

func TestOnlyTheOwnerEntersBeforeOpen(t *testing.T) {
	b := start(t, t.TempDir())
	enters := func(ctx context.Context, login config.Login) bool {
		conn, err := link.Connect(ctx, b.Address(), login, link.Session{})
		if err == nil {
			conn.Close()
		}
		return err == nil
	}
	if !enters(t.Context(), b.Owner()) {
		t.Error("the owner was kept out")
	}
	brief, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
	defer cancel()
	if enters(brief, config.Login{ClientID: "early"}) {
		t.Error("a gateway entered before Open")
	}
	time.AfterFunc(20*time.Millisecond, b.Open)
	if !enters(t.Context(), config.Login{ClientID: "patient"}) {
		t.Error("a gateway that waited for Open was kept out")
	}
}

func TestPortAndFolderAreExclusive(t *testing.T) {
	dir := t.TempDir()
	b := start(t, dir)
	if _, err := Start(b.address, t.TempDir(), quiet); err == nil || !strings.Contains(err.Error(), "is taken") {
		t.Errorf("same port: %v", err)
	}
	if _, err := Start(anyPort, dir, quiet); err == nil || !strings.Contains(err.Error(), "another roomgate-fog") {
		t.Errorf("same folder: %v", err)
	}
}
