package app

import (
	"errors"
	"io/fs"
	"testing"

	"flagrant/corpus"
	"flagrant/groundtruth"
	"flagrant/internal/results"
	"flagrant/internal/testkit"
)

func TestGroundTruthOfARun(t *testing.T) {
	flagged := corpus.Challenge{ID: "flagged", Kind: results.KindFlag}
	unreadable := corpus.Challenge{ID: "unreadable", Kind: results.KindFlag, GroundTruth: "absent.json"}
	flagless := corpus.Challenge{ID: "flagless", Kind: results.KindFindings}
	code := corpus.Challenge{ID: "code", Kind: results.KindSnippet}

	found, err := truthsForRun(t.Context(), Config{}, []corpus.Challenge{flagged, unreadable, code})
	if _, ok := found["flagged"]; err != nil || !ok || len(found) != 1 {
		t.Errorf("among several: %v, %v", found, err)
	}
	_, err = truthsForRun(t.Context(), Config{}, []corpus.Challenge{unreadable})
	refused(t, err, "absent.json does not exist")
	_, err = truthsForRun(t.Context(), Config{}, []corpus.Challenge{flagless})
	refused(t, err, "nothing could be scored")
	for _, cfg := range []Config{{Judge: JudgeConfig{Later: true}}, {GroundTruth: corpus.JuiceShop}} {
		if found, err := truthsForRun(t.Context(), cfg, []corpus.Challenge{flagless}); err != nil || len(found) != 1 {
			t.Errorf("graded later, or with ground truth: %v, %v", found, err)
		}
	}
}

func TestStoredGroundTruthStaysUnlessTheUserNamesAnother(t *testing.T) {
	dir, ids := t.TempDir(), []string{"shop"}
	stored := func() string {
		truth, err := groundtruth.Stored(dir, "shop")
		testkit.Must(t, err)
		return truth.Digest()
	}
	if _, err := newerTruths(t.Context(), Config{}, dir, ids); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("with none stored and none named: %v", err)
	}
	first, err := truthsForRun(t.Context(), Config{}, []corpus.Challenge{{ID: "shop", Kind: results.KindFlag}})
	testkit.Must(t, err)
	testkit.Must(t, first.store(dir, false))
	if newer, err := newerTruths(t.Context(), Config{}, dir, ids); err != nil || len(newer) > 0 {
		t.Errorf("with none named: %v, %v", newer, err)
	}

	newer, err := newerTruths(t.Context(), Config{GroundTruth: corpus.JuiceShop}, dir, ids)
	testkit.Must(t, err)
	testkit.Must(t, newer.store(dir, true))
	// The run is resumed.
	testkit.Must(t, first.store(dir, false))
	if stored() != newer["shop"].Digest() || stored() == first["shop"].Digest() {
		t.Error("the newer ground truth is not the stored one")
	}
}
