// Package mqtt reads the payloads that wireless sensors publish: JSON, or a
// bare value.
//
// It knows no MQTT client. Its caller limits a payload's size and judges
// whether values and stamps are plausible. Decoding takes time in proportion
// to the payload, however that is nested. A stamp keeps the offset at which it
// was read, so that its time of day is the one that the device wrote.
package mqtt

import (
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"roomgate/drivers"
)

// Driver makes devices that are [drivers.Subscribed].
var Driver = drivers.Driver{Name: "mqtt", Configure: configure}

type device struct {
	topic string
	// stamp and batch are empty when they are not configured.
	stamp, batch path
	where        []condition
	fields       []field
	timezone     *time.Location

	// mu guards what earlier messages have shown: the following, and the fields' places.
	mu          sync.Mutex
	uptime      uptime
	batteryUnit drivers.Unit
}

// field is the path that one or more reads take their value from.
type field struct {
	path
	// scaled is set if a read does its own arithmetic, which a unit would repeat.
	scaled bool
	places places
}

func configure(setup drivers.Setup) drivers.Device {
	settings := setup.Settings
	d := &device{topic: settings.String("topic", ""), timezone: setup.Timezone}
	if problem := filterProblem(d.topic); problem != "" {
		settings.Reject("topic", "%s", problem)
	}
	for key, want := range settings.Texts("where") {
		d.where = append(d.where, newCondition(checkPath(settings, "where", key), want))
	}
	if settings.Has("time") {
		d.stamp = checkPath(settings, "time", settings.String("time", ""))
	}
	if settings.Has("batch") {
		d.batch = checkPath(settings, "batch", settings.String("batch", ""))
		if !settings.Has("time") && len(d.where) == 0 {
			settings.Reject("time", `is missing, and each reading of a batch needs its stamp; add its path within one item, as in time = "ts"`)
		}
	}
	for _, read := range setup.Reads {
		from := checkPath(read.Settings, "from", string(read.From))
		i := slices.IndexFunc(d.fields, func(f field) bool { return f.path == from })
		if i < 0 {
			i, d.fields = len(d.fields), append(d.fields, field{path: from, places: places{}})
		}
		d.fields[i].scaled = d.fields[i].scaled || read.Settings.Has("scale")
	}
	if len(d.fields) == 0 {
		settings.Reject("read", `is missing, and only you know what the payload holds; add a line such as read.co2 = { from = "co2" }`)
	}
	return d
}

func checkPath(settings drivers.Settings, key, text string) path {
	if text == "" {
		settings.Reject(key, `is empty; write the keys that lead to the field, joined by dots, as in "object.co2"`)
	} else if plain, ok := strings.CutPrefix(text, "$."); ok {
		if !strings.Contains(plain, "=") {
			plain = strings.NewReplacer("[", ".", "]", "").Replace(plain)
		}
		settings.Reject(key, "is JSONPath; write only keys and list indexes joined by dots, as in %q", plain)
	}
	return path(text)
}

func (d *device) Topic() string { return d.topic }

func (d *device) Channels() []drivers.Channel {
	channels := make([]drivers.Channel, len(d.fields))
	for i, field := range d.fields {
		channels[i].Name = drivers.ChannelName(field.path)
		if field.lastKey() == "tF" { // Shelly's tC in Fahrenheit
			channels[i].Unit = drivers.Fahrenheit
		}
	}
	return channels
}

// filterProblem says why a broker would refuse the filter, which it often does
// by closing the connection that all sensors share.
func filterProblem(filter string) string {
	const maxLength = 1024
	switch {
	case filter == "":
		return `is missing or empty; add the topic that the sensor publishes on, as in topic = "zigbee2mqtt/lab-air"`
	case len(filter) > maxLength || strings.ContainsFunc(filter, forbiddenInTopic):
		return "is over 1024 bytes or holds a control character; retype it"
	case strings.HasPrefix(filter, "$share/"):
		return "is a shared subscription, which would give this gateway only some of the readings; remove $share/GROUP/"
	}
	levels := strings.Split(filter, "/")
	for i, level := range levels {
		if strings.Contains(level, "#") && (level != "#" || i < len(levels)-1) {
			return `has # elsewhere than alone in the last level; write it like "sensors/lab/#"`
		}
		if strings.Contains(level, "+") && level != "+" {
			return `has + within a level; it stands for a whole one, as in "sensors/+/lab"`
		}
	}
	return ""
}

func forbiddenInTopic(r rune) bool {
	return unicode.IsControl(r) || unicode.Is(unicode.Noncharacter_Code_Point, r)
}
