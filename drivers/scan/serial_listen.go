package scan

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"roomgate/drivers/internal/serialbus"
	"roomgate/drivers/internal/textline"
)

const (
	// listenTime lets a board restart, and print more than its first line.
	listenTime = 6 * time.Second
	fastBaud   = 115200
	// glitchBytes is how many bytes opening a quiet port may produce.
	glitchBytes    = 4
	maxListenBytes = 64 << 10
)

// listen returns a finding if anything speaks unasked.
func (s *serialScan) listen(ctx context.Context) ([]Finding, error) {
	modes := []serialbus.Mode{s.mode}
	if s.options.Baud == 0 {
		fast := s.mode
		fast.Baud = fastBaud
		modes = append(modes, fast)
	}
	var unknown []Finding
	for _, mode := range modes {
		input, err := s.record(ctx, mode)
		if err != nil {
			return nil, err
		}
		if example, keys := recogniseLines(input); keys != nil {
			return []Finding{{
				Driver: "lines",
				Note:   fmt.Sprintf("a board that prints lines such as %.80q", example),
				Keys:   s.keys(append(mode.Keys(), keys...)...),
			}}, nil
		}
		if len(input) > glitchBytes && unknown == nil {
			unknown = []Finding{{Note: fmt.Sprintf("something on %s sends unasked (%.24q at %v), so nothing was sent to it; "+
				"it may be a board at another baud rate, or another Modbus master", s.name, input, mode)}}
		}
	}
	return unknown, nil
}

func (s *serialScan) record(ctx context.Context, mode serialbus.Mode) ([]byte, error) {
	port, _, err := serialbus.Visit(s.buses, s.name, mode)
	if err != nil {
		return nil, err
	}
	defer port.Leave()
	turn, err := port.Take(ctx, serialbus.InOrder)
	if err != nil {
		return nil, err
	}
	defer turn.Release()

	var input []byte
	for deadline := time.Now().Add(listenTime); len(input) < maxListenBytes; {
		data, err := turn.Receive(ctx, deadline)
		if errors.Is(err, serialbus.ErrTimeout) {
			break
		}
		if err != nil {
			return nil, err
		}
		input = append(input, data...)
	}
	return input, nil
}

// recogniseLines goes by the last line with numbers, since boot messages come first.
func recogniseLines(input []byte) (example string, keys []string) {
	var header []string
	for _, line := range new(textline.Splitter).Split(input) {
		if line.Err != nil || !textline.IsText(line.Text) {
			continue
		}
		pairs, cells := textline.Pairs(line.Text), textline.Cells(line.Text)
		if object, ok := textline.ParseObject(line.Text); ok {
			pairs = object.Pairs()
		}
		var found []string
		switch {
		case pairs != nil:
			found = readKeys(pairs)
		case slices.ContainsFunc(cells, textline.IsNumeric):
			found = columnKeys(header, cells)
		case len(cells) > 1:
			header = cells
		}
		if found != nil && !line.Partial {
			example, keys = line.Text, found
		}
	}
	return example, keys
}

func columnKeys(header, cells []string) []string {
	var (
		names []string
		pairs []textline.Pair
	)
	for i, cell := range cells {
		name := fmt.Sprintf("column%d", i+1)
		if len(header) == len(cells) && textline.IsName(header[i]) && slices.Index(header, header[i]) == i {
			name = header[i]
		}
		names, pairs = append(names, fmt.Sprintf("%q", name)), append(pairs, textline.Pair{Name: name, Value: cell})
	}
	return append([]string{"columns = [" + strings.Join(names, ", ") + "]"}, readKeys(pairs)...)
}

// readKeys names each quantity as the board does, in a quantity's spelling.
func readKeys(pairs []textline.Pair) []string {
	var keys, quantities []string
	for _, pair := range pairs {
		quantity := fmt.Sprintf("%.40s", strings.Trim(strings.Map(quantityLetter, strings.ToLower(pair.Name)), "_"))
		if quantity == "occupancy" { // That is the gateway's name for its own estimate.
			quantity = "motion"
		}
		if textline.IsName(quantity) && textline.IsText(pair.Name) && textline.IsNumeric(pair.Value) && !slices.Contains(quantities, quantity) {
			quantities = append(quantities, quantity)
			keys = append(keys, fmt.Sprintf("read.%s = { from = %q }", quantity, pair.Name))
		}
	}
	return keys
}

func quantityLetter(r rune) rune {
	if 'a' <= r && r <= 'z' || '0' <= r && r <= '9' {
		return r
	}
	return '_'
}
