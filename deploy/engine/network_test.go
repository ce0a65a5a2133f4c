package engine

import (
	"math/rand/v2"
	"net/netip"
	"slices"
	"testing"
)

func TestAFreeSubnetIsPrivateAndOverlapsNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	used := []netip.Prefix{netip.MustParsePrefix("172.17.0.0/16")}
	for i := range 300 {
		subnet, err := freeSubnet(used, random.IntN(1<<16))
		if err != nil || !subnet.Addr().IsPrivate() || slices.ContainsFunc(used, subnet.Overlaps) {
			t.Fatalf("got %v, %v beside %v", subnet, err, used)
		}
		used = append(used, subnet)
		if i == 100 {
			used = slices.Insert(used, 0, netip.MustParsePrefix("10.0.0.0/8")) // a VPN comes up
		}
	}
	if subnet, err := freeSubnet([]netip.Prefix{netip.MustParsePrefix("0.0.0.0/0")}, 0); err == nil {
		t.Errorf("got %v with every address in use", subnet)
	}
}
