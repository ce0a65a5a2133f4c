package main

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"flagrant/internal/scanner"
	"flagrant/internal/scanner/artex"
)

// artexOptions are the flags of ARTEX and of its benchmark runner.
type artexOptions struct {
	url, profiles string
	bench         benchOptions
}

// addFlags adds them to `run`, out of sight of everyone who has another scanner.
func (o *artexOptions) addFlags(cmd *cobra.Command) {
	flags := pflag.NewFlagSet(artex.Name, pflag.ContinueOnError)
	flags.StringVar(&o.url, "artex-url", "", "the ARTEX server's `URL` (default $ARTEX_BASE, or "+artex.DefaultURL+")")
	flags.StringVar(&o.profiles, "llm-profiles", "", "the `ids` of ARTEX's LLM profiles, first choice first")
	o.bench.addFlags(flags)
	flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	cmd.Flags().AddFlagSet(flags)
	cmd.Long += "\n\nThe flags of ARTEX and of its run_bench.py work too; see docs/artex.md."
}

// apply maps them onto our own options, before anything reads those.
func (o *artexOptions) apply(_ *cobra.Command, run *runOptions) error {
	unnamed := len(run.scanners.specs) == 0 && len(run.scanners.command) == 0
	implied := unnamed && (artex.CredentialsFromEnv().Set() || *o != artexOptions{})
	if implied {
		run.scanners.specs = []string{artex.Name}
	}
	if !implied && o.bench == (benchOptions{}) {
		return nil
	}
	return usage(o.bench.apply(run, implied))
}

// scanner returns ARTEX if spec is "artex" or "artex:PROFILES", and otherwise nil.
func (o *artexOptions) scanner(spec string) (scanner.Scanner, error) {
	name, ownProfiles, _ := strings.Cut(spec, ":")
	if !strings.EqualFold(name, artex.Name) {
		return nil, nil
	}
	profiles, err := parseProfiles(cmp.Or(ownProfiles, o.profiles))
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	return artex.New(artex.Config{
		URL: cmp.Or(o.url, os.Getenv("ARTEX_BASE"), artex.DefaultURL), Credentials: artex.CredentialsFromEnv(),
		Profiles: profiles, Guard: []string{self, "supervise", artex.Name},
	})
}

func parseProfiles(list string) ([]int64, error) {
	var ids []int64
	for _, field := range strings.Fields(strings.ReplaceAll(list, ",", " ")) {
		id, err := strconv.ParseInt(field, 10, 64)
		if err != nil || id < 1 || slices.Contains(ids, id) {
			return nil, fmt.Errorf("%q is not a chain of LLM profiles; give --llm-profiles distinct ids, such as 3,2", list)
		}
		ids = append(ids, id)
	}
	return ids, nil
}
