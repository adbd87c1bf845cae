package pages

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	bolt "go.etcd.io/bbolt"
)

const entries = 1000

func boltFile(t *testing.T) []byte {
	path := filepath.Join(t.TempDir(), "db")
	db, err := bolt.Open(path, 0o600, &bolt.Options{NoFreelistSync: true, PageSize: Size})
	if err != nil {
		t.Fatal(err)
	}
	err = db.Update(func(tx *bolt.Tx) error {
		bucket, err := tx.CreateBucket([]byte("b"))
		for i := 0; err == nil && i < entries; i++ {
			err = bucket.Put(fmt.Appendf(nil, "key-%04d", i), make([]byte, 100))
		}
		return err
	})
	file, readErr := os.ReadFile(path)
	if err := errors.Join(err, readErr, db.Close()); err != nil {
		t.Fatal(err)
	}
	return file
}

func walk(file []byte) (found, damaged int) {
	Walk(bytes.NewReader(file), int64(len(file)), Visitor{
		Bucket: func(string) {},
		Entry:  func(string, []byte, []byte) { found++ },
		Damage: func(string, error) { damaged++ },
	})
	return found, damaged
}

func TestADamagedPageCostsOnlyItsOwnEntries(t *testing.T) {
	file := boltFile(t)
	if found, damaged := walk(file); found != entries || damaged > 0 {
		t.Fatalf("an intact file has %d entries, and %d damages", found, damaged)
	}
	// A branch page has only the first key of each leaf.
	page := bytes.Index(file, []byte("key-0501")) / Size
	clear(file[page*Size:][:Size])
	if found, damaged := walk(file); damaged == 0 || found >= entries || found < entries-Size/100 {
		t.Errorf("found %d entries, and %d damages", found, damaged)
	}
}
