package socket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"
)

// maxRequest has room for a command to a gateway with the longest model.
const maxRequest = 4 << 20

// Server is the daemon's end of the socket.
type Server struct {
	listener *net.UnixListener
	path     string
	methods  map[string]func(context.Context, json.RawMessage, io.Writer) error
}

// Listen replaces any socket in stateDir. The caller must hold the store, which
// proves that no other daemon is using it.
func Listen(stateDir string) (*Server, error) {
	s := &Server{
		path:    filepath.Join(stateDir, socketName),
		methods: map[string]func(context.Context, json.RawMessage, io.Writer) error{},
	}
	if err := os.Remove(s.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	err := withAddress(stateDir, func(address string) (err error) {
		s.listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: address, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the control socket in %s: %w", stateDir, err)
	}
	s.listener.SetUnlinkOnClose(false)
	if err := os.Chmod(s.path, 0o600); err != nil {
		return nil, errors.Join(err, s.listener.Close())
	}
	return s, nil
}

// Handle has the server answer this method, with any number of items. Call it before Serve.
func (m Method[Request, Item]) Handle(s *Server, handler func(ctx context.Context, request Request, send func(Item) error) error) {
	s.methods[string(m)] = func(ctx context.Context, encoded json.RawMessage, replies io.Writer) error {
		var request Request
		if err := json.Unmarshal(encoded, &request); err != nil {
			return err
		}
		return handler(ctx, request, func(item Item) error { return writeItem(replies, item) })
	}
}

// Answer is Handle for a method that answers with one item.
func (m Method[Request, Item]) Answer(s *Server, handler func(context.Context, Request) (Item, error)) {
	m.Handle(s, func(ctx context.Context, request Request, send func(Item) error) error {
		item, err := handler(ctx, request)
		if err != nil {
			return err
		}
		return send(item)
	})
}

// Serve answers calls until ctx ends, and then removes the socket.
func (s *Server) Serve(ctx context.Context) {
	var calls sync.WaitGroup
	defer calls.Wait()
	defer os.Remove(s.path)
	context.AfterFunc(ctx, func() { _ = s.listener.Close() })
	for ctx.Err() == nil {
		if conn, err := s.listener.Accept(); err == nil {
			calls.Go(func() { s.answer(ctx, conn) })
		} else if ctx.Err() == nil {
			time.Sleep(100 * time.Millisecond) // Out of file descriptors, most likely.
		}
	}
}

func (s *Server) answer(ctx context.Context, conn net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	_, _ = io.WriteString(conn, " ") // This shows the caller that the daemon is awake.
	var c call[json.RawMessage]
	if json.NewDecoder(io.LimitReader(conn, maxRequest)).Decode(&c) != nil {
		return
	}
	go func() { // A caller that hangs up ends the work.
		_, _ = io.Copy(io.Discard, conn)
		cancel()
	}()
	var end reply[struct{}]
	if method := s.methods[c.Method]; method == nil {
		end.Error = "the running daemon is another version than this command; restart it"
	} else if err := method(ctx, c.Request, conn); err != nil {
		end.Error = err.Error()
	}
	_ = json.NewEncoder(conn).Encode(end) // Nobody is left to tell.
}
