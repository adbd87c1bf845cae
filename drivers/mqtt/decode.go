package mqtt

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"roomgate/drivers"
)

// maxBatch is more stamped readings than fit into 256 KiB.
const maxBatch = 12_000

var errNoStamp = errors.New("no stamp")

func (d *device) Decode(payload []byte, retained bool) ([]drivers.Sample, error) {
	text := strings.TrimSpace(strings.TrimPrefix(strings.TrimRight(string(payload), "\x00"), "\uFEFF"))
	if retained && d.stamp == "" {
		return nil, nil
	}
	if text == "" {
		return nil, errors.New("it is empty; that is harmless if someone has just cleared a retained message")
	}
	samples, err := d.decode(text)
	if retained && errors.Is(err, errNoStamp) {
		return nil, nil
	}
	return samples, err
}

func (d *device) decode(text string) ([]drivers.Sample, error) {
	if text[0] != '{' && text[0] != '[' {
		return d.decodeBare(text)
	}
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	if d.batch != "" {
		list := d.batch.in(root)
		if !list.IsArray() {
			return nil, fmt.Errorf("expected a list at %q, got %s; check batch", d.batch, excerpt(text))
		}
		return d.decodeBatch(list, unitsIn(root, units{}))
	}
	if d.isBatch(root) {
		return d.decodeBatch(root, units{})
	}
	sample, err := d.decodeObject(root, units{})
	switch {
	case err == nil:
		return []drivers.Sample{sample}, nil
	case len(sample.Values) == 0 && isShellyUpdate(root):
		return nil, nil
	}
	return nil, err
}

func (d *device) decodeBare(text string) ([]drivers.Sample, error) {
	if d.stamp != "" {
		return nil, fmt.Errorf("%w: expected JSON with %q, got %s; remove time if the sensor sends bare numbers", errNoStamp, d.stamp, excerpt(text))
	}
	if len(d.fields) != 1 {
		return nil, fmt.Errorf("expected JSON, got %s; a bare number needs a [[sensor]] with one read", excerpt(text))
	}
	number, err := parseNumber(strings.Trim(text, `"`))
	if err != nil {
		return nil, err
	}
	return []drivers.Sample{{Values: []drivers.Value{{Channel: drivers.ChannelName(d.fields[0]), Number: number}}}}, nil
}

// isBatch tells a list of readings from one reading whose paths index a list.
func (d *device) isBatch(root gjson.Result) bool {
	return root.IsArray() && !slices.ContainsFunc(d.fields, func(field path) bool {
		value := field.in(root)
		return value.Exists() && value.Type != gjson.JSON
	})
}

// decodeBatch keeps the good items. A bad one becomes values with its error,
// so that it is counted.
func (d *device) decodeBatch(list gjson.Result, outer units) ([]drivers.Sample, error) {
	if d.stamp == "" {
		return nil, fmt.Errorf("expected one reading, got the list %s; set time to read a batch", excerpt(list.Raw))
	}
	var samples []drivers.Sample
	var firstErr error
	good := 0
	list.ForEach(func(_, item gjson.Result) bool {
		sample, err := d.decodeObject(item, outer)
		if err == nil {
			good++
		} else {
			err = fmt.Errorf("item %d: %w", len(samples)+1, err)
			sample = d.refused(sample, err)
		}
		if firstErr == nil {
			firstErr = err
		}
		samples = append(samples, sample)
		return len(samples) <= maxBatch
	})
	switch {
	case len(samples) > maxBatch:
		return nil, fmt.Errorf("expected at most %d items in a batch; send smaller ones", maxBatch)
	case good == 0:
		return nil, firstErr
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
func (d *device) decodeObject(object gjson.Result, outer units) (sample drivers.Sample, err error) {
	for _, field := range d.fields {
		if found := field.in(object); found.Exists() {
			value := drivers.Value{Channel: drivers.ChannelName(field), Unit: outer.of(field, object)}
			if value.Number, value.Err = parseNumber(textOf(found)); value.Err != nil {
				value.Err = fmt.Errorf("at %q: %w", field, value.Err)
			}
			sample.Values = append(sample.Values, value)
		}
	}
	if len(sample.Values) == 0 {
		return sample, fmt.Errorf("expected at least one of %q, got %s; check from and topic", d.fields, excerpt(object.Raw))
	}
	if d.stamp == "" {
		return sample, nil
	}
	stamp := d.stamp.in(object)
	if stamp.Type == gjson.Null {
		return sample, fmt.Errorf("%w: expected one at %q, got %s; correct time, or remove it to use the time of arrival", errNoStamp, d.stamp, excerpt(object.Raw))
	}
	if sample.Stamp, err = parseStamp(textOf(stamp), d.timezone); err != nil {
		return sample, fmt.Errorf("at %q: %w", d.stamp, err)
	}
	return sample, nil
}
