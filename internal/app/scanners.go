package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/rs/zerolog"

	"flagrant/internal/inert"
	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/scanner/artex"
	"flagrant/internal/scanner/contained"
	"flagrant/internal/trial"
)

// A spec is one scanner as the user gave it: by name, or as a command.
type spec struct {
	label, name string
	command     []string
}

func (o ScannerConfig) specs() (specs []spec) {
	for _, text := range o.Specs {
		label, name, labelled := strings.Cut(text, "=")
		// A file's name may hold the sign too.
		if _, err := os.Stat(text); err == nil || !labelled {
			label, name = "", text
		}
		specs = append(specs, spec{label: label, name: name})
	}
	if len(o.Command) > 0 {
		specs = append(specs, spec{command: o.Command})
	}
	return specs
}

func (s spec) file() (scanner.File, error) {
	if s.command != nil {
		return scanner.FromCommand(s.command), nil
	}
	return scanner.Load(s.name)
}

// fileStamp stamps a scanner from its file or command alone, without running anything.
func (s spec) fileStamp() (stamp results.Scanner, isFile bool) {
	file, err := s.file()
	if err != nil {
		return stamp, false
	}
	profile, err := file.Profile("")
	profile.Stamp.NoModel = file.CallsNoModel()
	return profile.Stamp, err == nil
}

// openScanners gives the job its scanners, each past its preflight. With askWorkers, one that
// fails here, for want of a program, an engine or a key, gets its version from the queue's workers.
func (j *job) openScanners(ctx context.Context, askWorkers bool) error {
	ruleMap, err := j.loadRuleMap()
	if err != nil {
		return Usage(err)
	}
	identify := func(s spec, stamp *results.Scanner) {
		stamp.Name, stamp.Version = inert.UTF8(cmp.Or(s.label, stamp.Name)), inert.UTF8(stamp.Version)
		stamp.Models = append(stamp.Models, j.cfg.Scanners.Models...)
		for i, name := range stamp.Models {
			stamp.Models[i] = inert.UTF8(name)
		}
		stamp.RuleMap = ruleMap
	}
	for _, s := range j.cfg.Scanners.specs() {
		opened, unfit := j.preflight(ctx, s)
		if unfit == nil {
			identify(s, &opened.Stamp)
			if ruleMap != nil {
				opened.Stamp.Digest, _ = scanner.Digest([]any{opened.Stamp.Digest, ruleMap})
			}
			j.scanners = append(j.scanners, opened)
			continue
		}
		stamp, isFile := s.fileStamp()
		if !askWorkers || !isFile {
			return Usage(unfit)
		}
		identify(s, &stamp)
		zerolog.Ctx(ctx).Info().Msgf("asking the workers for the version of scanner %s, which cannot run here: %v",
			stamp.Name, unfit)
		if err := j.takeQueue(ctx, j.cfg.Queue); err != nil {
			return err
		}
		stamp, err = j.queue.Stamp(ctx, stamp)
		if err != nil {
			return err
		}
		j.scanners = append(j.scanners, trial.Scanner{Profile: scanner.Profile{Stamp: stamp}})
	}
	if len(j.scanners) == 0 {
		return usagef("name a scanner with --scanner, or give its command after --; try --scanner crawler")
	}
	if err := tellApart(j.scanners); err != nil {
		return Usage(err)
	}
	return Usage(j.cfg.Sweep.validate(len(j.corpus.Challenges), len(j.scanners)))
}

func (j *job) preflight(ctx context.Context, s spec) (trial.Scanner, error) {
	if strings.EqualFold(s.name, trial.ReferenceName) {
		return trial.Reference(j.corpus, j.allow)
	}
	if _, _, isModel := cutModel(s.name); isModel {
		return j.openModel(ctx, s.name)
	}
	if name, profiles, _ := strings.Cut(s.name, ":"); strings.EqualFold(name, artex.Name) {
		return j.openArtex(ctx, s.name, profiles)
	}
	file, err := s.file()
	if err != nil {
		return trial.Scanner{}, err
	}
	j.scannerFolders = append(j.scannerFolders, file.Folder())
	var program scanner.Scanner = scanner.NewCommand(file)
	if file.Image != "" {
		if err := j.takeEngine(ctx, j.cfg.Trial.TargetHost); err != nil {
			return trial.Scanner{}, err
		}
		program = contained.New(j.engine, file)
	}
	opened, err := trial.NewScanner(ctx, program)
	opened.FindingsOptional = file.FindingsOptional
	return opened, err
}

func (j *job) openArtex(ctx context.Context, name, ownProfiles string) (trial.Scanner, error) {
	profiles, err := parseProfiles(cmp.Or(ownProfiles, j.cfg.Scanners.ArtexProfiles))
	if err != nil {
		return trial.Scanner{}, err
	}
	self, err := os.Executable()
	if err != nil {
		return trial.Scanner{}, err
	}
	server, err := artex.New(artex.Config{
		URL:         cmp.Or(j.cfg.Scanners.ArtexURL, os.Getenv("ARTEX_BASE"), artex.DefaultURL),
		Credentials: artex.CredentialsFromEnv(), Profiles: profiles, Guard: []string{self, "supervise", artex.Name},
	})
	if err != nil {
		return trial.Scanner{}, err
	}
	if !j.kind.Target {
		return trial.Scanner{}, fmt.Errorf("%s scans running targets, and %s has only code; name a command or model:NAME",
			name, j.corpus.Name)
	}
	return trial.NewScanner(ctx, server)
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

// tellApart adds the version to the names of two versions of one scanner.
func tellApart(scanners []trial.Scanner) error {
	uses := map[string]int{}
	for _, s := range scanners {
		uses[s.Stamp.Name]++
	}
	seen := map[string]bool{}
	for i := range scanners {
		stamp := &scanners[i].Stamp
		if uses[stamp.Name] > 1 && stamp.Version != "" {
			stamp.Name += "@" + stamp.Version
		}
		if seen[stamp.Name] {
			return fmt.Errorf("two scanners are called %s; label them, as in --scanner old=a.yaml --scanner new=b.yaml",
				stamp.Name)
		}
		seen[stamp.Name] = true
	}
	return nil
}
