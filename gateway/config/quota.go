package config

import (
	"regexp"
	"strconv"
	"strings"
)

const (
	defaultQuota = 256 << 20
	leastQuota   = 4 << 20
	// MostQuota is 512 MiB on a 32-bit machine, which must map the file in one
	// piece and a copy of it beside that, and else 64 GiB.
	MostQuota int64 = 512 << 20 << (7 * (strconv.IntSize / 64))
)

var (
	sizeForm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([mg]i?b)$`)
	sizeUnits = map[string]float64{"mb": 1e6, "gb": 1e9, "mib": 1 << 20, "gib": 1 << 30}
)

func readQuota(t *table) int64 {
	text := t.String("quota", "")
	if !t.Has("quota") || !t.sound("quota") {
		return defaultQuota
	}
	if parts := sizeForm.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		if size := number * sizeUnits[parts[2]]; leastQuota <= size && size <= float64(MostQuota) {
			return int64(size)
		}
	}
	t.Reject("quota", `%.40q is not a size from %d to %d MiB; write it as "256 MiB"`, text, leastQuota>>20, MostQuota>>20)
	return defaultQuota
}
