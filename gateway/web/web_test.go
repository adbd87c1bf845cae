package web

import (
	"context"
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/gateway/model/record"
)

type source struct{ health error }

func (source) Overview(context.Context) (Overview, error) { return Overview{Name: "gw"}, nil }
func (s source) Health(context.Context) error             { return s.health }

func (source) Day(context.Context, record.ID, record.ID) ([]Point, error) { return nil, nil }

func (source) Metrics(_ context.Context, m *Metrics) error {
	m.Counter("a_total", "A.", 12345678901, Label{"sensor", "x\"\n"})
	m.Histogram("b_seconds", "B.", []float64{0.5, 1}, []uint64{1, 0, 2}, 7.25)
	m.Counter("a_total", "A.", 0, Label{"sensor", "y"})
	return nil
}

func ask(h http.Handler, method, url, password string) *httptest.ResponseRecorder {
	r, w := httptest.NewRequest(method, url, nil), httptest.NewRecorder()
	if password != "" {
		r.SetBasicAuth("anyone", password)
	}
	h.ServeHTTP(w, r)
	return w
}

func TestWhoGetsIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		open, locked := newHandler("", source{}), newHandler("secret", source{errors.New("the lab's disk")})
		for _, tc := range []struct {
			handler               http.Handler
			method, url, password string
			status                int
			body                  string
		}{
			{open, "GET", "http://localhost:8080/", "", 200, "<title>roomgate"},
			{open, "GET", "http://[::1]:8080/api/overview", "", 200, `"name":"gw"`},
			{open, "GET", "http://[::1]/", "", 200, "<title>roomgate"},
			{open, "GET", "http://LocalHost/", "", 200, "<title>roomgate"},
			{open, "GET", "http://[2001:db8::1]/", "", 403, "password_file"},
			{open, "GET", "http://localhost.example/", "", 403, "password_file"},
			{open, "GET", "http://127.0.0.1/api/day?room=lab", "", 200, "[]"},
			{open, "GET", "http://127.0.0.1/api/day", "", 400, "name a room"},
			{open, "POST", "http://127.0.0.1/api/overview", "", 405, ""},
			{open, "GET", "http://rebound.example/api/overview", "", 403, "password_file"},
			{open, "GET", "http://rebound.example/healthz", "", 200, "ok"},
			{locked, "GET", "http://127.0.0.1/", "", 401, "password"},
			{locked, "GET", "http://127.0.0.1/metrics", "wrong", 401, "password"},
			{locked, "GET", "http://gw.example/api/overview", "secret", 200, "gw"},
			{locked, "GET", "http://gw.example/healthz", "", 503, "unhealthy; see the journal\n"},
		} {
			if w := ask(tc.handler, tc.method, tc.url, tc.password); w.Code != tc.status || !strings.Contains(w.Body.String(), tc.body) {
				t.Errorf("%s %s: %d %.80q, want %d with %q", tc.method, tc.url, w.Code, w.Body, tc.status, tc.body)
			}
		}
	})
}

func TestMetrics(t *testing.T) {
	const want = `# HELP a_total A.
# TYPE a_total counter
a_total{sensor="x\"\n"} 12345678901
a_total{sensor="y"} 0
# HELP b_seconds B.
# TYPE b_seconds histogram
b_seconds_bucket{le="0.5"} 1
b_seconds_bucket{le="1"} 1
b_seconds_bucket{le="+Inf"} 3
b_seconds_sum 7.25
b_seconds_count 3
`
	if got := ask(newHandler("", source{}), "GET", "http://localhost/metrics", "").Body.String(); got != want {
		t.Errorf("got:\n%s", got)
	}
}

func TestDayIsBoundedAndKeepsItsMarks(t *testing.T) {
	var day Day
	start := time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)
	for second := range 2 * 86400 {
		day.Add(Point{Time: start.Add(time.Duration(second) * time.Second), Imputed: second == 100_001})
	}
	day.Add(Point{Time: start.Add(30*time.Hour + time.Second), Revised: true})
	marks := 0
	for i, p := range day.Points {
		if p.Imputed || p.Revised {
			marks++
		}
		if i > 0 && !p.Time.After(day.Points[i-1].Time) {
			t.Fatalf("point %d is out of order", i)
		}
	}
	span := day.Points[len(day.Points)-1].Time.Sub(day.Points[0].Time)
	if n := len(day.Points); n > mostPoints || n < mostPoints/4 || marks != 2 || span > 24*time.Hour || span < 23*time.Hour {
		t.Errorf("%d points over %v, with %d marks", n, span, marks)
	}
}
