package deploy

import (
	"net/netip"
	"testing"

	"github.com/moby/moby/api/types/network"
)

func TestTheDeadEndGatewayIsNobodysAddress(t *testing.T) {
	pool := network.IPAMConfig{
		Subnet: netip.MustParsePrefix("172.133.0.0/20"), Gateway: netip.MustParseAddr("172.133.15.254"),
	}
	taken := []netip.Addr{netip.MustParseAddr("172.133.15.253")}
	if got := unusedAddress(pool, taken); got.String() != "172.133.15.252" {
		t.Errorf("got %v", got)
	}
}
