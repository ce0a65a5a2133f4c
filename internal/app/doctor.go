package app

import (
	"context"
	"fmt"
	"io"
	"math"
	"slices"

	"flagrant/corpus"
	"flagrant/deploy/engine"
	"flagrant/internal/cachedir"
	"flagrant/internal/files"
)

// A Diagnosis is the result of one of Doctor's tests. The detail of a failure says what to do.
type Diagnosis struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

// Doctor says whether this machine is ready for trials.
func Doctor(ctx context.Context, cfg Config) ([]Diagnosis, error) {
	var found []Diagnosis
	note := func(name, detail string, err error) {
		if err != nil {
			detail = err.Error()
		}
		found = append(found, Diagnosis{name, err == nil, detail})
	}
	healthy := func() bool { return !slices.ContainsFunc(found, func(d Diagnosis) bool { return !d.OK }) }

	var facts engine.Facts
	docker, err := engine.Connect(ctx, nil)
	if err == nil {
		facts, err = docker.Facts(ctx)
	}
	if err == nil && facts.OS != "linux" {
		err = fmt.Errorf("the engine runs %s containers; switch it to Linux containers", facts.OS)
	}
	if err != nil {
		note("engine", "", err)
	} else {
		note("engine", fmt.Sprintf("Docker %s (API %s) at %s; %d CPUs, %.1f GiB, %s",
			docker.Version, docker.APIVersion, docker.Host, facts.CPUs, float64(facts.Memory)/(1<<30), facts.Storage), nil)
		note("builder", "BuildKit answers", docker.CheckBuilder())
	}
	detail, err := examineDisks(facts.DataDir)
	note("disk", detail, err)
	if healthy() {
		detail, err = examineTrial(ctx, cfg)
		note("trial", detail, err)
	}
	if judge, err := configuredJudge(cfg); judge == nil {
		note("judge", "none, so runs score flags only; JUDGE_BASE_URL and JUDGE_MODEL add partial credit", err)
	} else {
		note("judge", "configured; flagrant battery tests it", nil)
	}
	if !healthy() {
		return found, invalidf("this machine is not ready")
	}
	return found, nil
}

func examineDisks(engineDir string) (string, error) {
	const wanted = 1 << 30
	cache, err := cachedir.Path()
	if err != nil {
		return "", err
	}
	var least uint64 = math.MaxUint64
	for _, dir := range []string{".", cache, engineDir} {
		free, err := files.FreeBytes(dir)
		if err != nil {
			continue // the engine's folder may be out of our reach
		}
		if free < wanted {
			return "", fmt.Errorf("only %d MiB are free at %s; make room, perhaps with flagrant clean --all", free>>20, dir)
		}
		least = min(least, free)
	}
	return fmt.Sprintf("%d GiB free; caches are in %s", least>>30, cache), nil
}

// examineTrial proves the whole path, from a build to a published port, on a practice challenge.
func examineTrial(ctx context.Context, cfg Config) (string, error) {
	cfg.Corpus = CorpusConfig{Name: corpus.Practice, Selection: corpus.Selection{IDs: []string{"ledger"}}}
	checks, err := Check(ctx, cfg, io.Discard)
	if checks == nil {
		return "", err
	}
	c := checks[0]
	if !c.OK {
		return "", fmt.Errorf("a practice challenge failed at %s: %s\n%s", c.Failed, c.Cause, c.Log)
	}
	return fmt.Sprintf("a practice challenge was built, solved and removed in %.1f s", c.Seconds), nil
}
