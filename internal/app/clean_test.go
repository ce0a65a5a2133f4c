package app

import (
	"os"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

func TestEmptyingACacheSparesTheUsersOwnFiles(t *testing.T) {
	const digest = "0123456789abcdef"
	dir := testkit.Files{
		"my-tool": "", "sidecar-amd64-" + digest: "", "sidecar-amd64-" + digest + ".lock": "",
		digest + "/practice/x": "", strings.Repeat(digest, 4): "",
	}.Dir(t)
	testkit.Must(t, emptyCache(dir))
	if left, _ := os.ReadDir(dir); len(left) != 1 || left[0].Name() != "my-tool" {
		t.Errorf("left %v", left)
	}
}
