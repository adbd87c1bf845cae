package ordering

import (
	"fmt"
	"math"
	"testing"
	"time"
)

// BenchmarkReading shows the cost of a reading against the number of rooms,
// and against the slots that wait in each: one sensor lags that many behind.
func BenchmarkReading(b *testing.B) {
	for _, size := range []struct{ rooms, lag int }{{10, 0}, {100, 0}, {1000, 0}, {10, 10}, {10, 100}, {10, 1000}} {
		b.Run(fmt.Sprintf("rooms=%d/waiting=%d", size.rooms, size.rooms*size.lag*3), func(b *testing.B) {
			m := New(Config{Buffer: math.MaxInt, SilentAfter: 3}, newMapStore())
			now := Now{Wall: origin, Trusted: true}
			var readings []Reading
			for i := range size.rooms {
				room := storyRoom("abcd")
				room.ID, room.Timeout = RoomID(fmt.Sprint("room", i)), 24*time.Hour
				m.AddRoom(now, room, RoomState{})
				for _, s := range room.Sensors {
					readings = append(readings, Reading{Room: room.ID, Value: Value{Quantity: s.Quantity}})
				}
			}
			for i := 0; b.Loop(); i++ {
				if i%len(readings) == 0 {
					now.Wall, now.Uptime = now.Wall.add(10*time.Second), now.Uptime+10*time.Second
				}
				reading := readings[i%len(readings)]
				reading.Stamp = now.Wall
				if reading.Quantity == "d" {
					if i/len(readings) < size.lag {
						continue
					}
					reading.Stamp = now.Wall.add(-time.Duration(size.lag) * 10 * time.Second)
				}
				m.Add(now, reading)
				for _, ok := m.Next(now); ok; _, ok = m.Next(now) {
				}
			}
		})
	}
}
