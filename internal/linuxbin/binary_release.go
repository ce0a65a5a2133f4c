//go:build release

package linuxbin

import (
	"compress/gzip"
	"context"
	"embed"
	"fmt"
	"io"
)

//go:embed prebuilt/*.gz
var prebuilt embed.FS

// binary never falls back on compiling, which would hide a broken release from
// everyone who has Go.
func (p Program) binary(_ context.Context, goarch string) ([]byte, error) {
	packed, err := prebuilt.Open("prebuilt/" + p.fileName(goarch) + ".gz")
	if err != nil {
		return nil, fmt.Errorf("this release has no current %s program for linux/%s; "+
			"build Flagrant from source", p.Name, goarch)
	}
	defer packed.Close()
	reader, err := gzip.NewReader(packed)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(reader)
}
