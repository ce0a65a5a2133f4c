package flags

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"flagrant/internal/results"
	"flagrant/internal/reveal/revealtest"
	"flagrant/internal/testkit"
)

// measure also reports the speed by processor time, which other work on the machine does not distort.
func measure(b *testing.B, size int, work func()) {
	processorTime := func() time.Duration {
		var usage syscall.Rusage
		testkit.Must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	b.SetBytes(int64(size))
	start := processorTime()
	for b.Loop() {
		work()
	}
	b.ReportMetric(float64(size*b.N)/1e6/(processorTime()-start).Seconds(), "MB/cpu-s")
}

// BenchmarkSearch should stay above 500 MB/s.
func BenchmarkSearch(b *testing.B) {
	for name, block := range revealtest.Logs() {
		b.Run(name, func(b *testing.B) {
			dir, size := b.TempDir(), 64*len(block)
			testkit.Must(b, os.WriteFile(filepath.Join(dir, "log"), []byte(strings.Repeat(block, 64)), 0o600))
			measure(b, size, func() {
				_, err := Search(dir, []results.File{{Path: "log"}}, Mint())
				testkit.Must(b, err)
			})
		})
	}
}

// BenchmarkWatch writes a packet at a time, as the relay does.
func BenchmarkWatch(b *testing.B) {
	for name, block := range revealtest.Logs() {
		b.Run(name, func(b *testing.B) {
			data, watch := []byte(block), NewFinder(Mint()).Watch()
			measure(b, len(data), func() {
				for packet := range slices.Chunk(data, 16<<10) {
					_, _ = watch.Write(packet)
				}
			})
		})
	}
}

func BenchmarkNewFinder(b *testing.B) {
	for b.Loop() {
		NewFinder(Mint())
	}
}
