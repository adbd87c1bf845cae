package record

import (
	"strconv"
	"time"
)

// Site is what one gateway joins and keeps, apart from its devices and brokers.
type Site struct {
	Gateway  ID
	Rooms    []Room
	Ordering Ordering
	// History is how long transactions are kept beyond revising them.
	History time.Duration
	// Quota is the most bytes in the store's file; zero is no bound.
	Quota int64
	// Uplinks each get a place in the outbox. Receipted are those of them that
	// await a receipt from the start, and so set their own pace.
	Uplinks, Receipted []ID
}

// MaxQuota is 512 MiB on a 32-bit machine, which must map the file in one
// piece and a copy of it beside that, and else 64 GiB.
const MaxQuota int64 = 512 << 20 << (7 * (strconv.IntSize / 64))

// Ordering is the [ordering] table, less what each room holds for itself.
type Ordering struct {
	// Buffer is the number of readings held in memory.
	Buffer      int
	ReviseFor   time.Duration
	SilentAfter int
	MaxAhead    time.Duration
	MaxAge      time.Duration
}
