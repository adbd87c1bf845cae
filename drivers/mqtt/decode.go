package mqtt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"roomgate/drivers"
	"roomgate/gateway/platform/text"
)

// maxBatch is more stamped readings than fit into 256 KiB.
const maxBatch = 12_000

var errNoStamp = errors.New("no stamp")

func (d *device) Decode(payload []byte, retained bool) ([]drivers.Sample, error) {
	if retained && d.stamp == "" {
		return nil, nil
	}
	samples, err := d.decode(payload)
	if retained && errors.Is(err, errNoStamp) {
		return nil, nil
	}
	return samples, err
}

func (d *device) decode(payload []byte) ([]drivers.Sample, error) {
	body := strings.TrimSpace(strings.TrimRight(text.Decode(payload), "\x00"))
	if body == "" {
		return nil, errors.New("it is empty; that is harmless if someone has just cleared a retained message")
	}
	if body[0] != '{' && body[0] != '[' {
		return d.decodeBare(body, string(payload))
	}
	root, err := parseJSON(body)
	if err != nil {
		return nil, err
	}
	if d.batch != "" {
		list, _ := d.batch.in(root)
		items, ok := list.value.([]any)
		if !ok {
			return nil, fmt.Errorf("expected a list at %q, got %s; check batch", d.batch, excerpt(body))
		}
		return d.decodeBatch(items, root)
	}
	if items, ok := root.value.([]any); ok && !d.indexesList(root) {
		if d.stamp == "" {
			return nil, fmt.Errorf("expected one reading, got the list %s; set time to read a batch", excerpt(body))
		}
		return d.decodeBatch(items, root)
	}
	sample, err := d.decodeObject(root, root)
	switch {
	case err == nil:
		return []drivers.Sample{sample}, nil
	case len(sample.Values) == 0 && isShellyUpdate(root):
		return nil, nil
	}
	return nil, err
}

// decodeBare quotes the payload in its errors, as a binary one is best seen in bytes.
func (d *device) decodeBare(body, payload string) ([]drivers.Sample, error) {
	if d.stamp != "" {
		return nil, fmt.Errorf("%w: expected JSON with %q, got %s; remove time if the sensor sends bare numbers", errNoStamp, d.stamp, excerpt(payload))
	}
	if len(d.fields) != 1 {
		return nil, fmt.Errorf("expected JSON, got %s; a bare number needs a [[sensor]] with one read", excerpt(payload))
	}
	number, err := parseNumber(strings.Trim(body, `"`))
	if err != nil {
		return nil, notANumber(payload)
	}
	return []drivers.Sample{{Values: []drivers.Value{{Channel: drivers.ChannelName(d.fields[0]), Number: number}}}}, nil
}

// indexesList tells one reading whose paths index a list from a list of readings.
func (d *device) indexesList(root node) bool {
	return slices.ContainsFunc(d.fields, func(field path) bool {
		found, ok := field.in(root)
		switch found.value.(type) {
		case map[string]any, []any:
			return false
		}
		return ok
	})
}

// decodeBatch keeps the good items. A bad one becomes values with its error,
// so that it is counted.
func (d *device) decodeBatch(items []any, root node) ([]drivers.Sample, error) {
	if len(items) > maxBatch {
		return nil, fmt.Errorf("expected at most %d items in a batch; send smaller ones", maxBatch)
	}
	var samples []drivers.Sample
	var problems []error
	for i, item := range items {
		sample, err := d.decodeObject(node{value: item}, root)
		if err != nil {
			err = fmt.Errorf("item %d: %w", i+1, err)
			sample, problems = d.refused(sample, err), append(problems, err)
		}
		samples = append(samples, sample)
	}
	if len(problems) == len(items) {
		return nil, cmp.Or(problems...)
	}
	return samples, nil
}

func (d *device) refused(sample drivers.Sample, err error) drivers.Sample {
	if len(sample.Values) == 0 {
		sample.Values = []drivers.Value{{Channel: drivers.ChannelName(d.fields[0])}}
	}
	for i, value := range sample.Values {
		sample.Values[i] = drivers.Value{Channel: value.Channel, Err: err}
	}
	return sample
}

// decodeObject reads one reading. If its stamp fails, the values come back
// beside the error.
func (d *device) decodeObject(object, root node) (sample drivers.Sample, err error) {
	for _, field := range d.fields {
		if found, ok := field.in(object); ok {
			value := drivers.Value{Channel: drivers.ChannelName(field), Unit: unitOf(field, object, root)}
			value.Number, value.Err = parseNumber(found.text())
			if value.Err != nil {
				value.Err = fmt.Errorf("at %q: %w", field, value.Err)
			}
			sample.Values = append(sample.Values, value)
		}
	}
	if len(sample.Values) == 0 {
		return sample, fmt.Errorf("expected at least one of %q, got %s; check from and topic", d.fields, excerpt(object.text()))
	}
	if d.stamp == "" {
		return sample, nil
	}
	stamp, _ := d.stamp.in(object)
	if stamp.value == nil {
		return sample, fmt.Errorf("%w: expected one at %q, got %s; correct time, or remove it to use the time of arrival", errNoStamp, d.stamp, excerpt(object.text()))
	}
	sample.Stamp, err = parseStamp(stamp.text(), d.timezone)
	if err != nil {
		return sample, fmt.Errorf("at %q: %w", d.stamp, err)
	}
	return sample, nil
}
