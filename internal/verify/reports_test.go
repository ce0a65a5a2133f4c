package verify

import (
	"encoding/json"
	"testing"

	"flagrant/internal/testkit"
)

func TestAnEarlierVersionMayLackFieldsButNotDifferInThem(t *testing.T) {
	tree := func(text string) (value any) {
		testkit.Must(t, json.Unmarshal([]byte(text), &value))
		return value
	}
	fresh := tree(`{"rate": 0.5, "added_later": 1}`)
	for _, c := range []struct {
		stored string
		strict bool
		want   int
	}{{`{"rate": 0.5}`, false, 0}, {`{"rate": 0.5}`, true, 1}, {`{"rate": 0.6}`, false, 1}} {
		if got := differences("", tree(c.stored), fresh, c.strict); len(got) != c.want {
			t.Errorf("%s, strict %v: %q", c.stored, c.strict, got)
		}
	}
}
