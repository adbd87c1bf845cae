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
		time.Sleep(time.Minute - time.Second)
		during := timer.Check()
		time.Sleep(time.Second)
		if after := timer.Check(); before != nil || !errors.Is(during, drivers.ErrNotReady) || after != nil {
			t.Errorf("before: %v; during: %v; after: %v", before, during, after)
		}
	})
}
