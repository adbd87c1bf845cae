package mqttscan

import (
	"slices"
	"strings"
	"sync"

	"roomgate/drivers"
	payloads "roomgate/drivers/mqtt"
	"roomgate/gateway/config"
	"roomgate/gateway/input/ingest"
	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/quantity"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
)

// The limits for one broker. Topics and points count once for what is heard, and once for what is announced.
const (
	maxTopics        = 10_000
	maxPoints        = 20_000
	maxPointsOfTopic = 200
	maxTopicLength   = 256
	maxText          = 128
	// maxDeviceList is for Zigbee2MQTT's, which takes several kilobytes a device.
	maxDeviceList = 4 << 20
)

// point is a value on a topic, as a message has it or a discovery message announces it.
type point struct {
	topic, path string
	// name is the point's own, and device, model and location are its device's.
	name, device, model, location string
	value, time                   string
	unit                          drivers.Unit
	// unitInMessage is set if a sensor learns the unit by itself.
	unitInMessage bool
	// stated is the quantity by its system's conventions. Where that isClass,
	// it is only a kind, such as any temperature.
	stated  record.Quantity
	isClass bool
	// unfit says why it is no room's value.
	unfit   string
	profile string
}

// topic is what has been heard on one.
type topic struct {
	points map[string]*point
	// about has the latest of the fields that describe the device, by path.
	about map[string]string
	// sharedBy is the field that has told several devices apart.
	sharedBy string
	// time is the path of the latest message's stamp.
	time string
}

// survey is what one broker has sent.
type survey struct {
	mu sync.Mutex
	// own are the beginnings of gateways' topics.
	own    []string
	topics map[string]*topic
	// announced is by discovery topic.
	announced map[string][]point
	bridges   map[string]bridge
	// The counts of points, and of the times that a limit was met.
	heardCount, announcedCount, leftOut int
}

func newSurvey(cfg *config.Config) *survey {
	s := &survey{topics: map[string]*topic{}, announced: map[string][]point{}, bridges: map[string]bridge{}}
	s.own = []string{protocol.DefaultPrefix}
	for _, uplink := range cfg.Uplinks {
		s.own = append(s.own, strings.TrimSuffix(uplink.Prefix, "/"+string(cfg.Gateway.ID)))
	}
	return s
}

// ownKinds are the levels that follow a gateway's id.
var ownKinds = []protocol.Kind{
	protocol.KindTx, protocol.KindStatus, protocol.KindSensors, protocol.KindSchema, protocol.KindGap,
	protocol.KindReceipt, protocol.KindCommand, protocol.KindReply, protocol.KindCheck, protocol.KindRooms, "state",
}

func (s *survey) isOwn(name string) bool {
	return slices.ContainsFunc(s.own, func(prefix string) bool {
		rest, ok := strings.CutPrefix(name, prefix+"/")
		levels := strings.SplitN(rest, "/", 3)
		return ok && len(levels) > 1 && slices.Contains(ownKinds, protocol.Kind(levels[1]))
	})
}

// learnPrefix notes that of another gateway, whose records and descriptors name it.
func (s *survey) learnPrefix(name string, fields []payloads.Field) {
	const most = 100
	for _, f := range fields {
		if f.Path != "gateway" || !has(fields, "epoch") && !has(fields, "health") {
			continue
		}
		if prefix, _, ok := strings.Cut(name, "/"+f.Text+"/"); ok && len(s.own) < most && !slices.Contains(s.own, prefix) {
			s.own = append(s.own, prefix)
		}
	}
}

func (s *survey) receive(m mqtt.Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	base, isDeviceList := strings.CutSuffix(m.Topic, "/bridge/devices")
	switch {
	case !payloads.IsFilter(m.Topic), s.isOwn(m.Topic):
	case len(m.Topic) > maxTopicLength, len(m.Payload) > maxDeviceList, len(m.Payload) > ingest.MaxPayload && !isDeviceList:
		s.leftOut++
	case isDeviceList:
		s.announce(m.Topic, zigbeeDevices(base, m.Payload))
	case s.discover(m.Topic, m.Payload), isChatter(m.Topic):
	default:
		s.hear(m.Topic, m.Payload)
	}
}

// discover reports whether the message is one of discovery.
func (s *survey) discover(name string, payload []byte) bool {
	if base, ok := strings.CutSuffix(name, "/bridge/info"); ok && len(s.bridges) < maxBridges {
		s.bridges[base] = bridgeOf(payload)
		return true
	}
	for _, read := range []func(string, []byte) ([]point, bool){tasmotaDiscovery, homeAssistantDiscovery} {
		if points, ok := read(name, payload); ok {
			s.announce(name, points)
			return true
		}
	}
	key, points, ok := shellyDiscovery(name, payload)
	if len(points) > 0 {
		s.announce(key, points)
	}
	return ok
}

// announce replaces what was announced under key.
func (s *survey) announce(key string, points []point) {
	s.announcedCount -= len(s.announced[key])
	delete(s.announced, key)
	points = slices.DeleteFunc(points, func(p point) bool {
		return len(p.topic) > maxTopicLength || len(p.path) > maxTopicLength || s.isOwn(p.topic)
	})
	if room := maxPoints - s.announcedCount; len(points) > room {
		points = points[:room]
		s.leftOut++
	}
	for _, p := range points {
		for _, text := range []*string{&p.name, &p.device, &p.model, &p.location, &p.value, (*string)(&p.unit)} {
			*text = clip(*text)
		}
		p.topic, p.path = strings.Clone(p.topic), strings.Clone(p.path)
		s.announced[key] = append(s.announced[key], p)
	}
	s.announcedCount += len(points)
}

// clip also lets go of the payload that text is part of.
func clip(text string) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), maxText)], ""))
}

// identities are the fields by which devices that share a topic name themselves.
var identities = []string{"id", "device", "device_id", "deviceId", "sensor", "sensor_id", "sensorId", "mac", "serial", "node", "room", "name", "type"}

func (s *survey) hear(name string, payload []byte) {
	fields, isBatch := payloads.Fields(payload)
	s.learnPrefix(name, fields)
	stamp := stampOf(name, fields)
	values := valuesOf(name, fields)
	if len(values) == 0 || isBatch && stamp == "" {
		return
	}
	t := s.topics[name]
	if t == nil && (len(s.topics) >= maxTopics || s.heardCount >= maxPoints) {
		s.leftOut++
		return
	}
	if t == nil {
		t = &topic{points: map[string]*point{}, about: map[string]string{}}
		s.topics[name] = t
	}
	t.time = stamp
	t.describe(fields)
	for _, f := range values {
		p := t.points[f.Path]
		if p == nil && (len(t.points) >= maxPointsOfTopic || s.heardCount >= maxPoints) {
			s.leftOut++
			continue
		}
		if p == nil {
			p = &point{topic: name, path: f.Path, time: stamp}
			t.points[f.Path] = p
			s.heardCount++
		}
		if p.time != stamp { // A sensor refuses a message that lacks its stamp.
			p.time = ""
		}
		p.value, p.unit, p.unitInMessage = clip(f.Text), f.Unit, f.Unit != ""
	}
}

func (t *topic) describe(fields []payloads.Field) {
	for _, f := range fields {
		isIdentity := slices.Contains(identities, f.Path)
		if earlier, ok := t.about[f.Path]; ok && isIdentity && earlier != clip(f.Text) {
			t.sharedBy = f.Path
		}
		if isIdentity || slices.Contains(describing, f.Path) {
			t.about[f.Path] = clip(f.Text)
		}
	}
}

func isValue(f payloads.Field) bool {
	_, isState := quantity.State(f.Text)
	return f.IsNumber || isState
}
