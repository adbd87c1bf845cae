package warmup

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"roomgate/drivers"
	"roomgate/drivers/internal/drivertest"
)

func TestTheKeyOverrulesTheDefault(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		timer := Read(&drivertest.Table{Keys: drivertest.Keys{"warmup": time.Minute}}, time.Hour)
		before := timer.Check()
		timer.Restart()
		time.Sleep(time.Minute - 1)
		during := timer.Check()
		time.Sleep(1)
		if after := timer.Check(); before != nil || !errors.Is(during, drivers.ErrNotReady) || after != nil {
			t.Errorf("before: %v; during: %v; after: %v", before, during, after)
		}
	})
}
