package main

import (
	"cmp"
	"context"

	"github.com/rs/zerolog"

	"flagrant/internal/results"
	"flagrant/internal/scanner"
	"flagrant/internal/trial"
)

// openScanners gives a lab its scanners. With a queue, one that cannot pass its
// preflight here, for want of a program, an engine or a key, is stamped by the workers.
func (o *runOptions) openScanners(ctx context.Context, lab *machine) error {
	each := o.scanners.each()
	if o.queue.address == "" || len(each) == 0 {
		return o.scanners.open(ctx, lab)
	}
	var subjects []trial.Scanner
	for _, one := range each {
		lab.Scanners = nil
		unfit := one.open(ctx, lab)
		if unfit == nil {
			subjects = append(subjects, lab.Scanners...)
			continue
		}
		stamp, isFile := one.fileStamp()
		if !isFile {
			return unfit
		}
		var err error
		if stamp.RuleMap, err = loadRuleMap(one.ruleMap, lab.Corpus); err != nil {
			return usage(err)
		}
		zerolog.Ctx(ctx).Info().Msgf("asking the workers for the version of scanner %s, which cannot run here: %v", stamp.Name, unfit)
		queue, err := o.queue.open(ctx)
		if err == nil {
			stamp, err = queue.Stamp(ctx, stamp)
		}
		if err != nil {
			return err
		}
		subjects = append(subjects, trial.Scanner{Profile: scanner.Profile{Stamp: stamp}})
	}
	lab.Scanners = subjects
	return usage(tellApart(subjects))
}

// each splits the options into those of one scanner each, in the order of a lab's subjects.
func (o scannerOptions) each() (all []scannerOptions) {
	for _, spec := range o.specs {
		one := o
		one.specs, one.command = []string{spec}, nil
		all = append(all, one)
	}
	if o.specs = nil; len(o.command) > 0 {
		all = append(all, o)
	}
	return all
}

// fileStamp stamps a single scanner from its file or command alone, without running anything.
func (o scannerOptions) fileStamp() (stamp results.Scanner, isFile bool) {
	var file scanner.File
	var label string
	if len(o.command) > 0 {
		file = scanner.FromCommand(o.command)
	} else {
		var spec string
		label, spec = cutLabel(o.specs[0])
		var err error
		if file, err = scanner.Load(spec); err != nil {
			return stamp, false
		}
	}
	profile, err := file.Profile("")
	stamp = profile.Stamp
	stamp.Name, stamp.Models = cmp.Or(label, stamp.Name), append(stamp.Models, o.models...)
	return stamp, err == nil
}
