package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/rs/zerolog"

	"flagrant/internal/model"
	"flagrant/judge"
)

var errNoJudge = errors.New("no judge is configured: set JUDGE_BASE_URL and JUDGE_MODEL, " +
	"and JUDGE_API_KEY if the endpoint needs a key")

// Battery tests the judge on cases with known verdicts. Unless again is set, an earlier pass stands.
func Battery(ctx context.Context, cfg Config, again bool) (*judge.Result, error) {
	j, err := configuredJudge(cfg)
	if j == nil {
		return nil, cmp.Or(err, Usage(errNoJudge))
	}
	retest := judge.AfterFailure
	if again {
		retest = judge.Always
	}
	result, err := j.Admit(ctx, retest)
	if err != nil {
		return nil, err
	}
	if !result.Passed {
		return &result, invalidf("the judge failed the battery, and will grade nothing: choose another")
	}
	return &result, nil
}

// configuredJudge returns an untested judge, or nil when none is configured.
func configuredJudge(cfg Config) (*judge.Judge, error) {
	o, key := cfg.Judge, cfg.Secrets.JudgeKey
	url := strings.TrimSpace(cmp.Or(o.URL, os.Getenv("JUDGE_BASE_URL")))
	name := strings.TrimSpace(cmp.Or(o.Model, os.Getenv("JUDGE_MODEL")))
	var missing []string
	if url == "" {
		missing = append(missing, "JUDGE_BASE_URL (or --judge-url)")
	}
	if name == "" {
		missing = append(missing, "JUDGE_MODEL (or --judge-model)")
	}
	switch {
	case url == "" && name == "" && key == "":
		return nil, nil
	case len(missing) > 0:
		return nil, usagef("the judge is half configured: set %s, or unset every JUDGE_ variable to go without one",
			strings.Join(missing, " and "))
	case o.Parallel < 1 || o.Parallel > 1000:
		return nil, usagef("--judge-parallel must be from 1 to 1000")
	}
	endpoint := model.Endpoint{BaseURL: url, APIKey: key, Timeout: o.Timeout, Concurrency: int(o.Parallel)}
	j, err := judge.New(judge.Config{Endpoint: endpoint, Model: name, AllowSelf: o.AllowSelf})
	if err != nil {
		return nil, usagef("check JUDGE_BASE_URL and JUDGE_API_KEY: %w", err)
	}
	return j, nil
}

// admitJudge returns a judge that is none of the scanners' models and has passed
// the battery, or nil when none is configured.
func admitJudge(ctx context.Context, cfg Config, scannerModels []string) (*judge.Judge, error) {
	j, err := configuredJudge(cfg)
	if j == nil {
		return nil, err
	}
	if err := j.Independent(scannerModels); err != nil {
		return nil, Usage(err)
	}
	result, err := j.Admit(ctx, judge.Never)
	if err != nil {
		return nil, err
	}
	if !result.Passed {
		return nil, fmt.Errorf("a judge that fails the battery grades nothing: "+
			"choose another, or test it again with `flagrant battery`\n%s", result)
	}
	// The battery has shown which model really answers.
	if err := j.Independent(scannerModels); err != nil {
		return nil, Usage(err)
	}
	zerolog.Ctx(ctx).Info().Msgf("the judge %s has passed the battery (wrong: %d of %d; earlier failures: %d)",
		result.Model, result.Wrong, result.Cases, result.EarlierFailures)
	return j, nil
}
