package deploy

import (
	"context"
	"io"
)

// Check fails if the target does not answer.
func (t *Target) Check(ctx context.Context) error { return t.FrontPage(ctx, io.Discard) }

// Images returns a digest of the images that the target was built from or runs.
func (t *Target) Images() string { return "" }
