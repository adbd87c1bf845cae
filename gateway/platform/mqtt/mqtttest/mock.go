package mqtttest

import (
	"io"
	"net"
	"sync"
	"testing"

	"roomgate/gateway/platform/mqtt"

	"github.com/eclipse/paho.mqtt.golang/packets"
)

// Server is a TCP server on loopback.
type Server struct {
	listener net.Listener
	mu       sync.Mutex
	conns    []net.Conn
}

// Serve calls handle for each connection, and closes that afterwards.
func Serve(t testing.TB, handle func(net.Conn)) *Server {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{listener: listener}
	t.Cleanup(s.Close)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			s.mu.Lock()
			s.conns = append(s.conns, conn)
			s.mu.Unlock()
			go func() {
				defer conn.Close()
				handle(conn)
			}()
		}
	}()
	return s
}

// Proxy passes connections on to a broker, so that a test can cut them.
func Proxy(t testing.TB, to mqtt.Broker) *Server {
	t.Helper()
	return Serve(t, func(client net.Conn) {
		broker, err := net.Dial("tcp", to.Address)
		if err != nil {
			return
		}
		go func() {
			_, _ = io.Copy(broker, client) // Any end of one side ends the other.
			broker.Close()
		}()
		_, _ = io.Copy(client, broker)
	})
}

// Address is where the server listens.
func (s *Server) Address() mqtt.Broker { return mqtt.Broker{Address: s.listener.Addr().String()} }

// Cut closes the open connections.
func (s *Server) Cut() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
	s.conns = nil
}

// Close also refuses further ones.
func (s *Server) Close() {
	s.listener.Close()
	s.Cut()
}

// Peer is a mock broker's side of one connection.
type Peer struct {
	net.Conn
	// Login is the client's first packet.
	Login *packets.ConnectPacket
}

// Mock accepts every login, and calls handle for each packet after it.
func Mock(t testing.TB, handle func(*Peer, packets.ControlPacket)) *Server {
	t.Helper()
	return Serve(t, func(conn net.Conn) {
		peer := &Peer{Conn: conn}
		for {
			packet, err := packets.ReadPacket(conn)
			if err != nil {
				return
			}
			switch packet := packet.(type) {
			case *packets.ConnectPacket:
				peer.Login = packet
				peer.send(packets.NewControlPacket(packets.Connack))
			case *packets.DisconnectPacket:
				handle(peer, packet)
				return
			default:
				handle(peer, packet)
			}
		}
	})
}

// Ack acknowledges a message.
func (p *Peer) Ack(message *packets.PublishPacket) {
	ack := packets.NewControlPacket(packets.Puback).(*packets.PubackPacket)
	ack.MessageID = message.MessageID
	p.send(ack)
}

// Grant answers a subscription, refusing the filter given, if any.
func (p *Peer) Grant(request *packets.SubscribePacket, refused string) {
	ack := packets.NewControlPacket(packets.Suback).(*packets.SubackPacket)
	ack.MessageID = request.MessageID
	for _, filter := range request.Topics {
		code := byte(1)
		if filter == refused {
			code = 0x80
		}
		ack.ReturnCodes = append(ack.ReturnCodes, code)
	}
	p.send(ack)
}

// Publish sends a message at QoS 1, or at QoS 0 if id is 0.
func (p *Peer) Publish(id uint16, topic string, payload []byte) {
	message := packets.NewControlPacket(packets.Publish).(*packets.PublishPacket)
	message.Qos, message.MessageID, message.TopicName, message.Payload = byte(min(id, 1)), id, topic, payload
	p.send(message)
}

func (p *Peer) send(packet packets.ControlPacket) {
	_ = packet.Write(p) // The next read notices a broken connection.
}
