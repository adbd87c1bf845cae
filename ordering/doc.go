// Package ordering joins readings into one transaction per room and slot, and
// releases each room's transactions in the order they were measured.
//
// It has no goroutines, clock or I/O: the caller supplies the time and lends a
// [TempStore], so a recorded day replays exactly. Every reading is used or ends in
// one of the [Counters]; none is dropped in silence.
//
// A caller [Machine.Add]s the readings of one instant, then calls
// [Machine.Next] until it has nothing more, then sleeps for [Machine.Wake].
// docs/reference/ordering.md states the rules.
//
// The memory buffer is a soft bound: each room's next due slot stays in memory
// whatever its size, and so do up to 16 bytes of deadline for a slot on disk.
package ordering
