package sandbox

import (
	"testing"

	"flagrant/internal/testkit"
)

func TestMain(m *testing.M) { testkit.Main(m) }
