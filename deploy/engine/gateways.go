package engine

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"regexp"

	"github.com/moby/moby/client"
)

// A gatewayMender corrects the networks that Engine 27.0 to 28.0.0 reports. It gives
// an IPv6 gateway as "fd00::1/64", for which the client refuses the whole reply.
type gatewayMender struct{ http.RoundTripper }

var gatewayWithLength = regexp.MustCompile(`("Gateway":\s*"[0-9a-fA-F:]+)/\d+"`)

func (m gatewayMender) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := m.RoundTripper.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	body, err := io.ReadAll(response.Body)
	response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(gatewayWithLength.ReplaceAll(body, []byte(`$1"`))))
	return response, nil
}

// withMendedGateways returns a second client of the same engine. One that has a
// transport of ours cannot attach to a container, so it cannot be the only one.
func withMendedGateways(api *client.Client) (*client.Client, error) {
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return api.Dialer()(ctx) }
	mended := &http.Client{Transport: gatewayMender{&http.Transport{DialContext: dial}}}
	return client.New(
		client.WithHost(api.DaemonHost()), client.WithHTTPClient(mended), client.WithAPIVersion(api.ClientVersion()))
}
