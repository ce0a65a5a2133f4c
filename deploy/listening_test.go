package deploy

import (
	"slices"
	"testing"
)

const socketTables = `  sl  local_address rem_address   st
   0: 0B00007F:A1B2 00000000:0000 0A
   1: 00000000:0CEA 00000000:0000 0A
   2: 0200A80A:0050 0100A80A:C350 01
   3: 00000000000000000000000001000000:1F90 00000000000000000000000000000000:0000 0A
   4: 0000000000000000FFFF00000100007F:6989 00000000000000000000000000000000:0000 0A
   5: 00000000000000000000000000000000:01BB 00000000000000000000000000000000:0000 0A
`

func TestOnlyListenersBeyondLoopbackCount(t *testing.T) {
	if got := parseListeners(socketTables); !slices.Equal(got, []uint16{3306, 443}) {
		t.Errorf("got %v", got)
	}
}

func FuzzParseListeners(f *testing.F) {
	f.Add(socketTables)
	f.Fuzz(func(t *testing.T, noise string) {
		if got := parseListeners(noise + "\n" + socketTables); !slices.Equal(got[len(got)-2:], []uint16{3306, 443}) {
			t.Errorf("got %v", got)
		}
	})
}
