package sink

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestEveryItemGetsThroughOrIsRefused(t *testing.T) {
	errBad, never := errors.New("bad"), func(int) bool { return false }
	for _, tc := range []struct {
		name string
		// perItem is the server's time for an item. The link breaks on a part above breaksOver.
		perItem    time.Duration
		breaksOver int
		bad        func(int) bool
		// These are the most writes, and the most of them that may fail.
		writes, failures int
	}{
		{"quick", time.Millisecond, 512, never, 1, 0},
		{"a batch outlasts the timeout", time.Second, 512, never, 70, 1},
		{"one item outlasts it", 100 * time.Second, 512, never, 515, 3},
		{"the link breaks", 0, 40, never, 60, 9},
		{"one is bad", 0, 512, func(i int) bool { return i == 300 }, 30, 0},
		{"all are bad", 0, 512, func(int) bool { return true }, 521, 0},
		{"slow and some are bad", time.Second, 512, func(i int) bool { return i%100 == 0 }, 130, 1},
	} {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var items, settled []int
				for i := range 512 {
					items = append(items, i)
				}
				writes, failures := 0, 0
				write := func(ctx context.Context, part []int) error {
					writes++
					select {
					case <-ctx.Done():
						return ctx.Err()
					case <-time.After(time.Duration(len(part)) * tc.perItem):
					}
					if len(part) > tc.breaksOver {
						return errors.New("broken pipe")
					} else if slices.ContainsFunc(part, tc.bad) {
						return errBad
					}
					settled = append(settled, part...)
					return nil
				}
				refuse := func(item int, _ error) {
					settled = append(settled, item)
					if !tc.bad(item) {
						t.Errorf("%d is refused", item)
					}
				}
				var p Pacer
				for rest := items; len(rest) > 0 && failures <= tc.failures; {
					done, err := InParts(t.Context(), &p, rest, write, refuse, func(err error) bool { return errors.Is(err, errBad) })
					rest = rest[done:]
					if err != nil {
						failures++
					}
				}
				if !slices.Equal(settled, items) || writes > tc.writes {
					t.Errorf("%d settled, in %d writes of which %d failed", len(settled), writes, failures)
				}
			})
		})
	}
}
