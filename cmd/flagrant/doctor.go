package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"flagrant/corpus"
	"flagrant/deploy"
	"flagrant/internal/cachedir"
	"flagrant/internal/files"
	"flagrant/internal/inert"
)

// A diagnosis is one of doctor's findings. The detail of a failure says what to do.
type diagnosis struct {
	Name   string `json:"name"`
	OK     bool   `json:"ok"`
	Detail string `json:"detail"`
}

func newDoctorCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say whether this machine is ready, and what to do if not",
		Example: "  flagrant doctor",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			found := diagnose(cmd.Context())
			if asJSON {
				err = printJSON(cmd, found)
			} else {
				for _, d := range found {
					fmt.Fprintf(cmd.OutOrStdout(), "%-4s  %-8s  %s\n", map[bool]string{true: "ok", false: "FAIL"}[d.OK], d.Name, inert.Text(d.Detail))
				}
			}
			if slices.ContainsFunc(found, func(d diagnosis) bool { return !d.OK }) {
				return exitError{exitInvalid, errors.New("this machine is not ready")}
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return cmd
}

func diagnose(ctx context.Context) (found []diagnosis) {
	examine := func(name string, test func() (string, error)) bool {
		detail, err := test()
		if err != nil {
			detail = err.Error()
		}
		found = append(found, diagnosis{name, err == nil, detail})
		return err == nil
	}
	var engine *deploy.Engine
	var facts deploy.Facts
	engineWorks := examine("engine", func() (detail string, err error) {
		if engine, err = deploy.Connect(ctx, nil); err == nil {
			facts, err = engine.Facts(ctx)
		}
		if err != nil {
			return "", err
		} else if facts.OS != "linux" {
			return "", fmt.Errorf("the engine runs %s containers; switch it to Linux containers", facts.OS)
		}
		return fmt.Sprintf("Docker %s (API %s) at %s; %d CPUs, %.1f GiB, %s", engine.Version, engine.APIVersion, engine.Host, facts.CPUs, float64(facts.Memory)/(1<<30), facts.Storage), nil
	}) && examine("builder", func() (string, error) {
		if err := engine.CheckBuilder(ctx); err != nil {
			return "", fmt.Errorf("the engine's BuildKit does not answer; use Docker Engine 20.10 or later: %w", err)
		}
		return "BuildKit answers", nil
	})
	diskWorks := examine("disk", func() (string, error) { return examineDisks(facts.DataDir) })
	if engineWorks && diskWorks {
		examine("trial", func() (string, error) { return examineTrial(ctx) })
	}
	examine("judge", func() (string, error) {
		options := judgeOptions{parallel: 1}
		if judge, err := options.configured(); judge == nil {
			return "none, so runs score flags only; JUDGE_BASE_URL and JUDGE_MODEL add partial credit", err
		}
		return "configured; flagrant battery tests it", nil
	})
	return found
}

func examineDisks(engineDir string) (string, error) {
	const wanted = 1 << 30
	cache, err := cachedir.Path()
	if err != nil {
		return "", err
	}
	least := ^uint64(0)
	for _, dir := range []string{".", cache, engineDir} {
		if free, err := files.FreeBytes(dir); err == nil && free < wanted {
			return "", fmt.Errorf("only %d MiB are free at %s; make room, perhaps with flagrant clean --all", free>>20, dir)
		} else if err == nil {
			least = min(least, free)
		}
	}
	return fmt.Sprintf("%d GiB free; caches are in %s", least>>30, cache), nil
}

// examineTrial proves the whole path, from a build to a published port, on a practice challenge.
func examineTrial(ctx context.Context) (string, error) {
	options := newLabOptions()
	options.corpus = corpusOptions{name: corpus.Practice, selection: corpus.Selection{IDs: []string{"ledger"}}}
	checks, err := checkCorpus(ctx, &options, io.Discard)
	if err != nil {
		return "", err
	}
	if c := checks[0]; !c.OK {
		return "", fmt.Errorf("a practice challenge failed at %s: %s\n%s", c.Failed, c.Cause, c.Log)
	}
	return fmt.Sprintf("a practice challenge was built, solved and removed in %.1f s", checks[0].Seconds), nil
}
