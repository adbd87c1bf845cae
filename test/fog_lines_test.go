//go:build system

package test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// seqsIn counts the records in the files of a folder, packed or not. A torn line fails the test.
func seqsIn(t *testing.T, dir string) map[uint64]int {
	t.Helper()
	seqs := map[uint64]int{}
	for _, rec := range finish(t, "", "sh", "-c", `zcat -f "$0"/records.jsonl*`, dir).records() {
		seqs[rec.Seq]++
	}
	return seqs
}

func TestSystemFogLinesOutlastLogrotate(t *testing.T) {
	t.Parallel()
	shipped, err := os.ReadFile("../docs/logrotate.conf")
	must(t, err)
	for name, rule := range map[string]string{
		"as shipped":   regexp.MustCompile(`(?s)su [^\n]*(.*)\}`).FindStringSubmatch(string(shipped))[1],
		"create":       "rotate 999\nmissingok\ncompress\ncreate",
		"copytruncate": "rotate 999\nmissingok\ncompress\ncopytruncate",
	} {
		t.Run(name, func(t *testing.T) {
			dir, own := t.TempDir(), t.TempDir()
			rules := saveFile(t, own, "rules", fmt.Sprintf("%s/records.jsonl {\n%s\n}\n", dir, rule))
			config := collectorConfig(t, fmt.Sprintf("[lines]\nfile = '%s/records.jsonl'\n", dir))
			_, url := listeningCollector(t, config)
			gateway, seq := newPublisher(t, url), 0
			// Records flow until logrotate has left ten old files, or three where their names need a second each.
			files := map[bool]int{true: 3, false: 10}[name == "as shipped"]
			rotator := start(t, "sh", "-c", `until [ "$(ls "$0" | grep -c gz)" -ge "$1" ]; do logrotate -f -s "$2.state" "$2"; sleep 0.05; done; echo done`, dir, fmt.Sprint(files), rules)
			for len(rotator.stdout.all()) == 0 {
				seq++
				if seq > 100_000 {
					t.Fatal("logrotate does not rotate")
				}
				gateway.publish(recordJSON("e", seq, "cp/1/lab", 0, 0, `"values":{"co2":700}`))
			}
			eventually(t, "all records", func() bool {
				return strings.Contains(finish(t, "", "roomgate-fog", "status", "--config", config).stdout, fmt.Sprintf("records %d,", seq))
			})
			seqs, lines := seqsIn(t, dir), 0
			for _, copies := range seqs {
				lines += copies
			}
			t.Logf("%d records in %d lines", seq, lines)
			if astray, _ := filepath.Glob(dir + "/*.backup"); len(seqs) != seq || astray != nil {
				t.Errorf("%d of %d records are in the files; put aside: %s", len(seqs), seq, astray)
			}
		})
	}
}

func TestSystemFogLinesAnnounceAndOutlastAFullDisk(t *testing.T) {
	t.Parallel()
	if os.Getuid() != 0 {
		t.Skip("a small disk needs root")
	}
	// The disk exists for this process alone, and goes with it.
	holder := start(t, "unshare", "--mount", "sh", "-c", `mount -t tmpfs -o size=8m tmpfs "$0" && cd "$0" && echo mounted && exec sleep 600`, t.TempDir())
	holder.stdout.await("mounted")
	disk := fmt.Sprintf("/proc/%d/cwd", holder.cmd.Process.Pid)
	must(t, os.WriteFile(disk+"/ballast", make([]byte, 5<<20), 0o600))
	config := collectorConfig(t, fmt.Sprintf("[lines]\nfile = '%s/records.jsonl'\n[http]\nlisten = '127.0.0.1:0'\n", disk))
	collector, url := listeningCollector(t, config)
	page := regexp.MustCompile(`http://\S+/`).FindString(collector.await("the status page is at").said())
	gateway, seq := newPublisher(t, url), 0
	send := func(records int) {
		for range records { // Of 50 kB each.
			seq++
			gateway.publish(recordJSON("e", seq, "cp/1/lab", 0, 0, `"values":{`+strings.Repeat(" ", 50_000)+`}`))
		}
	}
	expectPage(t, page+"metrics", "", `roomgate_fog_sink_warning{sink="lines"} 0`)

	send(30)
	collector.await("lines needs attention: the disk of " + disk + "/records.jsonl is filling up")
	finish(t, "", "roomgate-fog", "status", "--config", config).expect(0, "is filling up", "of 8 MiB are free")
	expectPage(t, page+"metrics", "", `roomgate_fog_sink_warning{sink="lines"} 1`, `roomgate_fog_sink_up{sink="lines"} 1`,
		`roomgate_fog_sink_disk_size_bytes{sink="lines"} 8388608`)
	expectPage(t, page+"api/overview", "", "is filling up")

	send(50)
	collector.await("records.jsonl is full")
	if written := len(seqsIn(t, disk)); written >= seq {
		t.Fatalf("%d records fit", written)
	}
	must(t, os.WriteFile(disk+"/other", make([]byte, 256<<10), 0o600)) // It has left some space for others.

	must(t, os.Remove(disk+"/ballast"))
	collector.await("lines works again").await("no longer needs attention")
	eventually(t, "all records", func() bool {
		text, _ := os.ReadFile(disk + "/records.jsonl")
		return strings.Count(string(text), "\n") >= seq
	})
	for n, seqs := 1, seqsIn(t, disk); n <= seq; n++ {
		if seqs[uint64(n)] != 1 {
			t.Errorf("record %d is there %d times", n, seqs[uint64(n)])
		}
	}
}
