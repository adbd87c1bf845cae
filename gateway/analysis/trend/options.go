package trend

import (
	"io"
	"time"

	"roomgate/gateway/model/record"
	"roomgate/gateway/platform/table/cell"
	"roomgate/gateway/platform/text"
)

// DefaultRoom is the room of a file that names none.
const DefaultRoom record.ID = "room"

// Options holds what a file does not say itself. The zero value is usable.
type Options struct {
	// Timezone is for stamps without an offset; nil is UTC.
	Timezone *time.Location
	// Room is the room of a file that names none. In a file that names rooms,
	// it selects that one. RoomID makes it of a name.
	Room record.ID
	Maps []Mapping
	// DateOrder says how to read 01/02/03, and Decimal how to read 1,234. Their
	// zero values leave that to the file.
	DateOrder cell.Order
	Decimal   cell.Mark
	Encoding  text.Encoding
	// Stdin is what the path "-" reads; nil is os.Stdin.
	Stdin io.Reader
}
