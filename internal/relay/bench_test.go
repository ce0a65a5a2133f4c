package relay

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"flagrant/internal/testkit"
)

// BenchmarkAddedLatency alternates direct and relayed requests for a 4 KiB page,
// and reports the difference of their medians. The target is under 1,000 µs.
func BenchmarkAddedLatency(b *testing.B) {
	const request = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n"
	page := strings.Repeat("<p>some text</p>", 256)
	target := serve(b, "tcp", func(c net.Conn) {
		for {
			if _, err := io.CopyN(io.Discard, c, int64(len(request))); err != nil {
				return
			}
			_, _ = io.WriteString(c, page)
		}
	})
	for _, kind := range []string{"kept-alive", "new-connection"} {
		b.Run(kind, func(b *testing.B) {
			addresses := [2]string{target, routes["relay"](b, "tcp", target)}
			conns := [2]net.Conn{dial(b, "tcp", addresses[0]), dial(b, "tcp", addresses[1])}
			var times [2][]time.Duration
			for b.Loop() {
				for i := range conns {
					began := time.Now()
					if kind == "new-connection" {
						var err error
						conns[i].Close()
						conns[i], err = net.Dial("tcp", addresses[i])
						testkit.Must(b, err)
					}
					exchange(b, conns[i], request, page)
					times[i] = append(times[i], time.Since(began))
				}
			}
			median := func(all []time.Duration) float64 { slices.Sort(all); return all[len(all)/2].Seconds() * 1e6 }
			b.ReportMetric(median(times[0]), "direct-µs")
			b.ReportMetric(median(times[1])-median(times[0]), "added-µs")
		})
	}
}
