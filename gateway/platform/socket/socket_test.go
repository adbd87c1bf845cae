package socket

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

const count Method[int, int] = "count"

func TestCall(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	var got []int
	collect := func(n int) error { got = append(got, n); return nil }
	if err := count.Call(t.Context(), dir, 1, collect); !errors.Is(err, ErrNotRunning) {
		t.Errorf("without a daemon: %v", err)
	}

	server, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	count.Handle(server, func(_ context.Context, to int, send func(int) error) error {
		for n := range to {
			if n == 3 {
				return errors.New("too many")
			} else if err := send(n); err != nil {
				return err
			}
		}
		return nil
	})
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan struct{})
	go func() { server.Serve(ctx); close(stopped) }()

	if info, err := os.Stat(filepath.Join(dir, socketName)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the socket is %v, %v", info, err)
	}
	if err := count.Call(ctx, dir, 2, collect); err != nil || !slices.Equal(got, []int{0, 1}) {
		t.Errorf("got %v, %v", got, err)
	}
	if err := count.Call(ctx, dir, 9, collect); err == nil || err.Error() != "too many" {
		t.Errorf("the handler's error came as %v", err)
	}
	if err := Method[int, int]("other").Call(ctx, dir, 0, collect); err == nil || !strings.Contains(err.Error(), "restart it") {
		t.Errorf("an unknown method gave %v", err)
	}
	stop()
	<-stopped
	if err := count.Call(t.Context(), dir, 1, collect); !errors.Is(err, ErrNotRunning) {
		t.Errorf("after the daemon: %v", err)
	}
}

func TestADaemonThatIsFrozenHangsNoCommand(t *testing.T) {
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = time.Millisecond
	dir := t.TempDir()
	server, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer server.listener.Close()
	for _, request := range []string{"short", strings.Repeat("long", 1<<19)} {
		if _, err := Method[string, int]("any").Ask(t.Context(), dir, request); err == nil || !strings.Contains(err.Error(), "does not answer") {
			t.Errorf("a request of %d bytes gave %v", len(request), err)
		}
	}
}

func TestBytesComeAsTheyAre(t *testing.T) {
	const echo Method[[][]byte, []byte] = "echo"
	dir := t.TempDir()
	server, err := Listen(dir)
	if err != nil {
		t.Fatal(err)
	}
	echo.Handle(server, func(_ context.Context, items [][]byte, send func([]byte) error) (err error) {
		for _, item := range items {
			err = errors.Join(err, send(item))
		}
		return err
	})
	go server.Serve(t.Context())
	want := [][]byte{[]byte("{}\n\x00\xff"), {}, bytes.Repeat([]byte("\n"), 1<<20)}
	var got [][]byte
	err = echo.Call(t.Context(), dir, want, func(item []byte) error { got = append(got, item); return nil })
	if err != nil || !slices.EqualFunc(got, want, bytes.Equal) {
		t.Errorf("%d items came, and %v", len(got), err)
	}
}
