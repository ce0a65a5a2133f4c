package contained

import (
	"flagrant/deploy"
	"flagrant/internal/scanner"
)

// New is NewScanner.
func New(e *deploy.Engine, file scanner.File) *Scanner {
	if e == nil {
		return NewScanner(nil, file)
	}
	return NewScanner(e.Engine, file)
}
