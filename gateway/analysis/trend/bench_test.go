package trend

import (
	"bufio"
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

const slotsPerDay = 288

var benchQuantities = []string{"co2", "temperature", "humidity", "air_flow"}

// writeSensors writes days of 60 sensors in 15 rooms at 5 minutes.
func writeSensors(b *testing.B, days int, header string, row func(t time.Time, room int, values [4]float64) string) string {
	path := filepath.Join(b.TempDir(), "sensors.csv")
	file, err := os.Create(path)
	if err != nil {
		b.Fatal(err)
	}
	defer file.Close()
	w, random := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	fmt.Fprint(w, header)
	start := time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)
	for slot := range days * slotsPerDay {
		for room := range 15 {
			values := [4]float64{400 + 1000*random.Float64(), 18 + 8*random.Float64(), 100 * random.Float64(), 900 * random.Float64()}
			fmt.Fprint(w, row(start.Add(time.Duration(slot)*5*time.Minute), room, values))
		}
	}
	if err := w.Flush(); err != nil {
		b.Fatal(err)
	}
	return path
}

func longRows(t time.Time, room int, values [4]float64) string {
	var rows strings.Builder
	stamp := t.Format(time.RFC3339)
	for i, q := range benchQuantities {
		fmt.Fprintf(&rows, "%s,room-%d,%s,%.2f\n", stamp, room, q, values[i])
	}
	return rows.String()
}

// benchmarkRead times Read and one pass of All, and weighs what Read keeps.
func benchmarkRead(b *testing.B, path string, o Options, want int) {
	var data *Data
	empty := heapBytes()
	for b.Loop() {
		var err error
		if data, err = Read([]string{path}, o); err != nil {
			b.Fatal(err)
		}
		got := 0
		for range data.All() {
			got++
		}
		if got != want || data.Report.BadRows > 0 {
			b.Fatalf("read %d readings and %d bad rows, want %d and none", got, data.Report.BadRows, want)
		}
	}
	b.ReportMetric(float64(want)*float64(b.N)/b.Elapsed().Seconds(), "readings/s")
	b.ReportMetric((heapBytes()-empty)/float64(data.Len()), "kept-B/reading")
	runtime.KeepAlive(data)
}

func heapBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func BenchmarkLong(b *testing.B) {
	for _, days := range []int{36, 365, 3650} {
		b.Run(fmt.Sprintf("%d days", days), func(b *testing.B) {
			if days > 365 && (testing.Short() || days*slotsPerDay*60 > MaxReadings) {
				b.Skip("writes 2.6 GB, and needs a 64-bit machine")
			}
			benchmarkRead(b, writeSensors(b, days, "time,room,quantity,value\n", longRows), Options{}, days*slotsPerDay*60)
		})
	}
}

func BenchmarkGermanSpreadsheet(b *testing.B) {
	berlin := mustZone(b, "Europe/Berlin")
	path := writeSensors(b, 365, "Zeit;Raum;CO2 [ppm];Temperatur [°C];Feuchte [%];Volumenstrom [m³/h]\r\n",
		func(t time.Time, room int, v [4]float64) string {
			values := strings.ReplaceAll(fmt.Sprintf("%.0f;%.1f;%.1f;%.0f", v[0], v[1], v[2], v[3]), ".", ",")
			return fmt.Sprintf("%s;Raum %d;%s\r\n", t.In(berlin).Format("02.01.2006 15:04"), room, values)
		})
	benchmarkRead(b, path, Options{Timezone: berlin}, 365*slotsPerDay*60)
}

func BenchmarkRefusal(b *testing.B) {
	for name, content := range map[string][]byte{
		"binary":        bytes.Repeat([]byte{0, 1, 2, 3}, 16<<20),
		"one long line": bytes.Repeat([]byte("x"), 64<<20),
		"prose":         bytes.Repeat([]byte("Once upon a time, there was a building; it had rooms.\n"), 1<<20),
		"many columns":  bytes.Repeat([]byte("time"+strings.Repeat(",co2", 5000)+"\n"), 1000),
	} {
		b.Run(name, func(b *testing.B) {
			path := writeFile(b, string(content))
			for b.Loop() {
				if _, err := Read([]string{path}, Options{}); err == nil {
					b.Fatal("was read")
				}
			}
		})
	}
}

// The file has 40 million readings, twice the limit of a 32-bit machine.
func BenchmarkTooManyReadings(b *testing.B) {
	path := writeFile(b, "time"+numbered(",light_%d", 100)+strings.Repeat("\n1710334800"+strings.Repeat(",5", 100), 400_000))
	for b.Loop() {
		c := newCollector()
		c.maxReadings = 20_000_000
		if _, err := read([]string{path}, Options{}, c); err == nil || c.readings.Len() > 2_000_000 {
			b.Fatalf("read %d readings: %v", c.readings.Len(), err)
		}
	}
}

func BenchmarkWidestHeader(b *testing.B) {
	header, row := "time"+numbered(",light_%[1]d,light_%[1]d_status", 999), "2024-03-13T13:00:00Z"+strings.Repeat(",5,ok", 999)
	benchmarkRead(b, writeFile(b, header+"\n"+strings.Repeat(row+"\n", 300)), Options{}, 999*300)
}
