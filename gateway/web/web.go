// Package web serves the status page, /metrics and /healthz, for a gateway or
// a fog server. It is read-only, and the page needs nothing from elsewhere.
//
// It speaks plain HTTP: beyond a trusted network, put a TLS proxy before it.
package web

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

//go:embed page
var page embed.FS

const (
	// mostAtOnce bounds the requests that reach the program's own goroutines.
	mostAtOnce = 4
	patience   = 10 * time.Second
)

// Source is the program that is shown.
type Source interface {
	Overview(ctx context.Context) (Overview, error)
	// Day returns a room's points of the last 24 hours, in order.
	Day(ctx context.Context, gateway, room record.ID) ([]Point, error)
	Metrics(ctx context.Context, m *Metrics) error
	// Health is nil while the program does its work, whatever its peers do.
	Health(ctx context.Context) error
}

// Start serves until the server is closed. With a password, every route but /healthz needs it.
func Start(config tomlfile.Listener, source Source, log *slog.Logger) (*http.Server, error) {
	listener, err := net.Listen("tcp", config.Listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another listen under [http]", err)
	}
	server := &http.Server{
		Handler: newHandler(config.Password, source), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, 0),
		ReadTimeout: patience, WriteTimeout: 3 * patience, IdleTimeout: time.Minute, MaxHeaderBytes: 16 << 10,
	}
	go func() { _ = server.Serve(listener) }() // It ends with Close.
	log.Info("the status page is at http://" + listener.Addr().String() + "/")
	return server, nil
}

type handler struct {
	routes   *http.ServeMux
	password tomlfile.Secret
	turns    *semaphore.Weighted
	guessing sync.Mutex
}

func newHandler(password tomlfile.Secret, source Source) *handler {
	h := &handler{routes: http.NewServeMux(), password: password, turns: semaphore.NewWeighted(mostAtOnce)}
	files, _ := fs.Sub(page, "page") // The folder is embedded.
	h.routes.Handle("GET /", http.FileServerFS(files))
	h.route("/api/overview", func(w http.ResponseWriter, r *http.Request) error {
		overview, err := source.Overview(r.Context())
		overview.Rooms, overview.Sensors, overview.Links = list(overview.Rooms), list(overview.Sensors), list(overview.Links)
		overview.Timings, overview.Problems = list(overview.Timings), list(overview.Problems)
		return writeJSON(w, overview, err)
	})
	h.route("/api/day", func(w http.ResponseWriter, r *http.Request) error {
		gateway, room := record.ID(r.FormValue("gateway")), record.ID(r.FormValue("room"))
		if !room.Valid() {
			http.Error(w, "name a room, as in /api/day?gateway=gw-1&room=lab", http.StatusBadRequest)
			return nil
		}
		points, err := source.Day(r.Context(), gateway, room)
		return writeJSON(w, list(points), err)
	})
	h.route("/metrics", func(w http.ResponseWriter, r *http.Request) error {
		var m Metrics
		if err := source.Metrics(r.Context(), &m); err != nil {
			return err
		}
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		_, err := io.WriteString(w, m.String())
		return err
	})
	h.route("/healthz", func(w http.ResponseWriter, r *http.Request) error {
		if source.Health(r.Context()) != nil {
			return errors.New("unhealthy; see the journal") // Anyone may read this.
		}
		_, err := fmt.Fprintln(w, "ok")
		return err
	})
	return h
}

func (h *handler) route(path string, serve func(http.ResponseWriter, *http.Request) error) {
	h.routes.HandleFunc("GET "+path, func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		if h.turns.Acquire(ctx, 1) != nil {
			http.Error(w, "too many requests at once", http.StatusServiceUnavailable)
			return
		}
		defer h.turns.Release(1)
		if err := serve(w, r.WithContext(ctx)); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		}
	})
}

// list keeps an empty list from being null in JSON.
func list[T any](items []T) []T {
	if items == nil {
		return []T{}
	}
	return items
}

func writeJSON[T any](w http.ResponseWriter, value T, err error) error {
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	return json.NewEncoder(w).Encode(value)
}
