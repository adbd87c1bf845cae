package feed

import (
	"fmt"
	"testing"

	"roomgate/gateway/model/record"
)

// The shares are those of `printf gw-1 | sha256sum`, and must never change.
func TestEachGatewayHasOneShardForEver(t *testing.T) {
	var owners []uint64
	for i := range 8 {
		for number := range uint64(4) {
			if (Shard{number + 1, 4}).Owns(record.ID(fmt.Sprint("gw-", i))) {
				owners = append(owners, number+1)
			}
		}
	}
	if got := fmt.Sprint(owners); got != "[2 2 4 2 3 4 3 4]" {
		t.Error(got)
	}
}
