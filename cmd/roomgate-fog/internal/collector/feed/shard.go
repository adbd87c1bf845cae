package feed

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"strconv"
	"strings"

	"roomgate/gateway/model/record"
)

const maxShards = 1024

// Shard is one of several collectors' shares. The zero value is everything.
type Shard struct{ Number, Of uint64 }

// ParseShard reads "2/4".
func ParseShard(text string) (Shard, error) {
	number, of, _ := strings.Cut(text, "/")
	var s Shard
	s.Number, _ = strconv.ParseUint(number, 10, 64)
	s.Of, _ = strconv.ParseUint(of, 10, 64)
	if s.Number < 1 || s.Number > s.Of || s.Of > maxShards {
		return Shard{}, fmt.Errorf(`%.20q is no share; write "2/4" for the second of four collectors, from "1/1" to "%d/%[2]d"`, text, maxShards)
	}
	return s, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", max(s.Number, 1), max(s.Of, 1)) }

// Divided reports whether there are other shares.
func (s Shard) Divided() bool { return s.Of > 1 }

// Owns reports whether a gateway is in this share. Collectors of different
// versions must agree on that, so the rule can never change.
func (s Shard) Owns(gateway record.ID) bool {
	if !s.Divided() {
		return true
	}
	sum := sha256.Sum256([]byte(gateway))
	return binary.BigEndian.Uint64(sum[:])%s.Of == s.Number-1
}
