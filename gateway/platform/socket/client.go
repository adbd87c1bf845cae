// Package socket lets commands talk to the running daemon, over a Unix socket
// in the state folder that only its owner can open.
//
// A call is one line of JSON each way, but the answer may have many items, and
// one that is a []byte follows its line as it is. The protocol is private to one build of the program.
package socket

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

const socketName = "control.sock"

// patience is how long a daemon may take to show that it is awake. Its answer may take any time.
var patience = 15 * time.Second

// ErrNotRunning is returned by a call that no daemon takes.
var ErrNotRunning = errors.New("roomgate is not running")

// Method is one kind of call, with the types of its request and its items.
type Method[Request, Item any] string

type call[Request any] struct {
	Method  string  `json:"method"`
	Request Request `json:"request"`
}

// reply is an item, or else the end of the answer.
type reply[Item any] struct {
	Item  *Item  `json:"item,omitempty"`
	Error string `json:"error,omitempty"`
	// Raw is how many more bytes an item has, which come after the line.
	Raw int `json:"raw,omitempty"`
}

func readReply[Item any](from *bufio.Reader) (r reply[Item], err error) {
	line, err := from.ReadBytes('\n')
	if err == nil {
		err = json.Unmarshal(line, &r)
	}
	if raw, isRaw := any(r.Item).(*[]byte); err == nil && isRaw && raw != nil {
		*raw = make([]byte, r.Raw)
		_, err = io.ReadFull(from, *raw)
	}
	return r, err
}

func writeItem[Item any](to io.Writer, item Item) error {
	raw, isRaw := any(item).([]byte)
	if !isRaw {
		return json.NewEncoder(to).Encode(reply[Item]{Item: &item})
	}
	line, _ := json.Marshal(reply[[]byte]{Item: &[]byte{}, Raw: len(raw)}) // It has no way to fail.
	_, err := to.Write(slices.Concat(line, []byte{'\n'}, raw))
	return err
}

// Call asks the daemon that uses stateDir, and passes each item to receive.
func (m Method[Request, Item]) Call(ctx context.Context, stateDir string, request Request, receive func(Item) error) error {
	conn, err := dial(stateDir)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	replies := bufio.NewReader(conn)
	_ = conn.SetDeadline(time.Now().Add(patience)) // What follows reports a closed socket.
	err = json.NewEncoder(conn).Encode(call[Request]{string(m), request})
	if _, silence := replies.Peek(1); errors.Is(silence, os.ErrDeadlineExceeded) {
		return fmt.Errorf("the daemon in %s does not answer; see its journal, and restart it", stateDir)
	} else if err != nil {
		return err
	}
	_ = conn.SetDeadline(time.Time{})
	for {
		r, err := readReply[Item](replies)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case err != nil:
			return fmt.Errorf("the daemon stopped before it had answered; see its journal: %w", err)
		case r.Error != "":
			return errors.New(r.Error)
		case r.Item == nil:
			return nil
		}
		if err := receive(*r.Item); err != nil {
			return err
		}
	}
}

// Ask is Call for a method that answers with one item.
func (m Method[Request, Item]) Ask(ctx context.Context, stateDir string, request Request) (answer Item, err error) {
	err = m.Call(ctx, stateDir, request, func(item Item) error {
		answer = item
		return nil
	})
	return answer, err
}

func dial(stateDir string) (conn net.Conn, err error) {
	err = withAddress(stateDir, func(address string) error {
		conn, err = net.Dial("unix", address)
		return err
	})
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ECONNREFUSED):
		return nil, ErrNotRunning
	case errors.Is(err, fs.ErrPermission):
		return nil, fmt.Errorf("%s is closed to this user; run the command with sudo", stateDir)
	}
	return conn, err
}

// withAddress gets round the limit of about 100 bytes on a socket's path.
func withAddress(stateDir string, use func(address string) error) error {
	if path := filepath.Join(stateDir, socketName); len(path) < 100 {
		return use(path)
	}
	dir, err := os.Open(stateDir)
	if err != nil {
		return err
	}
	defer dir.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
}
