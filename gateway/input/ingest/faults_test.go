package ingest

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/eclipse/paho.mqtt.golang/packets"

	"roomgate/gateway/config"
	"roomgate/gateway/platform/mqtt"
	"roomgate/gateway/platform/mqtt/mqtttest"
)

func TestHalfOpenConnectionIsNoticed(t *testing.T) {
	// The deaf broker sends on for a while, and reads no acknowledgement.
	for name, floods := range map[string]bool{"silent": false, "deaf": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var frozen atomic.Bool
			broker := mqtttest.Mock(t, func(peer *mqtttest.Peer, packet packets.ControlPacket) {
				request, ok := packet.(*packets.SubscribePacket)
				if !ok {
					return
				}
				peer.Grant(request, "")
				if frozen.Swap(true) {
					peer.Publish(1, "in/a", []byte("back"))
					return
				}
				for i := 0; floods && i < 50000; i++ {
					peer.Publish(uint16(i+1), "in/a", nil)
				}
				<-t.Context().Done()
			})
			log, back := mqtttest.NewLines(t), mqtttest.NewInbox[bool](t)
			in := New(config.Ingest{Broker: broker.Address(), Login: mqtt.Login{ClientID: "gw"}}, []string{"in/a"}, func(m Message) {
				m.Ack()
				if len(m.Payload) > 0 {
					back.Add(true)
				}
			}, log.Logger())
			in.session.Patience = 700 * time.Millisecond
			mqtttest.Go(t, in.Run)
			log.Await("stopped answering")
			back.Wait(1)
		})
	}
}
