package drivers

import (
	"slices"
	"testing"
)

type bus struct{ closes int }

func (b *bus) Close() error {
	b.closes++
	return nil
}

func TestABusIsSharedByNameAndClosedOnce(t *testing.T) {
	var buses Buses
	borrow := func(name string) *bus { return Borrow(&buses, name, func() *bus { return &bus{} }) }
	first, again, other := borrow("a"), borrow("a"), borrow("b")
	buses.Close()
	if first != again || first == other || first.closes != 1 || other.closes != 1 || buses.Loans() != 3 {
		t.Errorf("got %p, %p and %p, closed %d and %d times", first, again, other, first.closes, other.closes)
	}
}

func TestTraceShowsOnlyBytes(t *testing.T) {
	var got []string
	ctx := WithTracer(t.Context(), func(d Direction, data []byte) { got = append(got, string(d)+" "+string(data)) })
	Trace(t.Context(), Sent, []byte("untraced"))
	Trace(ctx, Sent, nil)
	Trace(ctx, Received, []byte("ok"))
	if !slices.Equal(got, []string{"received ok"}) {
		t.Errorf("traced %q", got)
	}
}
