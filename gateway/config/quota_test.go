package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestQuota(t *testing.T) {
	for text, want := range map[string]int64{
		`"64 MiB"`: 64 << 20, `"100MB"`: 100e6, `"0.5 gib"`: 512 << 20, `"1 MiB"`: 0, `"9000 GiB"`: 0, `"lots"`: 0, `256`: 0,
	} {
		cfg, err := Parse("a.toml", fmt.Appendf(nil, "[gateway]\nquota = %s", text), nil)
		if want == 0 && (err == nil || !strings.HasPrefix(err.Error(), "a.toml:2: [gateway]: quota: ")) || want != 0 && (err != nil || cfg.Gateway.Quota != want) {
			t.Errorf("%s gave %+v, %v; want %d", text, cfg, err, want)
		}
	}
}
