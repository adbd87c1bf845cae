package uplink

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"roomgate/gateway/model/protocol"
	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestNoReplyDropsTheLink(t *testing.T) {
	for _, tc := range []struct{ sensors, limit, listed int }{
		{100, protocol.MaxMessage, 100},
		{100, 2000, 0},
		{12_000, protocol.MaxMessage, 0},
	} {
		var links atomic.Int32
		broker, seen := gate(t, func(_ *mqtttest.Peer, m *packets.PublishPacket) bool {
			if strings.HasPrefix(string(m.Payload), hello) {
				links.Add(1)
			}
			return len(m.Payload) <= tc.limit
		})
		r, health := newRig(t, broker).withQueue(t, t.TempDir()), &atomic.Value{}
		health.Store("ok")
		for i := range tc.sensors {
			r.Sensors = append(r.Sensors, fakeSensor{record.ID(fmt.Sprint("sensor-", i)), health})
		}
		stop := mqtttest.Go(t, r.Run)
		seen.Await(hello)
		r.Queue.receive(mqtt.Message{Payload: command("a", `"describe"`)})
		reply, err := protocol.ParseReply([]byte(strings.TrimPrefix(seen.Await(`reply {"id":"a"`), "reply ")))
		var got protocol.Description
		if err != nil || !reply.OK || reply.Error != "" || json.Unmarshal(reply.Result, &got) != nil {
			t.Fatalf("%+v: %.300s: %v", tc, protocol.Marshal(reply), err)
		}
		stop()
		if got.SensorCount != tc.sensors || len(got.Sensors) != tc.listed || links.Load() != 1 {
			t.Errorf("%+v: listed %d of %d sensors, over %d connections", tc, len(got.Sensors), got.SensorCount, links.Load())
		}
	}
}
