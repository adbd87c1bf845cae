package config

import (
	"regexp"
	"strconv"
	"strings"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/tomlfile"
)

const (
	defaultQuota = 256 << 20
	leastQuota   = 4 << 20
)

var (
	sizeForm  = regexp.MustCompile(`^(\d+(?:\.\d+)?) ?([mg]i?b)$`)
	sizeUnits = map[string]float64{"mb": 1e6, "gb": 1e9, "mib": 1 << 20, "gib": 1 << 30}
)

func readQuota(t *tomlfile.Table) int64 {
	text := t.String("quota", "")
	if !t.Has("quota") || !t.Valid("quota") {
		return defaultQuota
	}
	if parts := sizeForm.FindStringSubmatch(strings.ToLower(text)); parts != nil {
		number, _ := strconv.ParseFloat(parts[1], 64)
		if size := number * sizeUnits[parts[2]]; leastQuota <= size && size <= float64(record.MaxQuota) {
			return int64(size)
		}
	}
	t.Reject("quota", `%.40q is not a size from %d to %d MiB; write it as "256 MiB"`, text, leastQuota>>20, record.MaxQuota>>20)
	return defaultQuota
}
