package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/pflag"

	"flagrant/internal/scanner"
	"flagrant/internal/scanner/contained"
	"flagrant/internal/trial"
)

// scannerOptions name the scanners under test.
type scannerOptions struct {
	specs []string
	// command is what follows "--".
	command []string
	// models are added to every scanner's, for the self-judge guard.
	models  []string
	artex   artexOptions
	model   modelOptions
	ruleMap string
}

func (o *scannerOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVar(&o.specs, "scanner", nil, "a built-in name, a scanner file or model:NAME, as `[LABEL=]SCANNER` (repeatable; the first is the baseline)")
	flags.StringSliceVar(&o.models, "subject-model", nil, "a `model` that the scanner uses, for the self-judge guard")
	flags.StringVar(&o.ruleMap, "rule-map", "", "a `file` that turns scanners' own rule ids into a labelled repository's rules")
	o.model.addFlags(flags)
}

// open gives a lab its scanners, each past its preflight.
func (o *scannerOptions) open(ctx context.Context, lab *machine) error {
	ruleMap, err := loadRuleMap(o.ruleMap, lab.Corpus)
	if err != nil {
		return usage(err)
	}
	self, _ := os.Executable()
	lab.Redactor = lab.Redactor.Path(self, "{flagrant}")
	for _, spec := range o.specs {
		label, rest := cutLabel(spec)
		subject, err := o.subject(ctx, lab, rest)
		if err != nil {
			return usage(err)
		}
		if label != "" {
			subject.Stamp.Name = label
		}
		lab.Scanners = append(lab.Scanners, subject)
	}
	if len(o.command) > 0 {
		subject, err := trial.NewScanner(ctx, scanner.NewCommand(scanner.FromCommand(o.command)))
		if err != nil {
			return usage(err)
		}
		lab.Scanners = append(lab.Scanners, subject)
	}
	if len(lab.Scanners) == 0 {
		return usage(errors.New("name a scanner with --scanner, or give its command after --; try --scanner crawler"))
	}
	for i := range lab.Scanners {
		lab.Scanners[i].Stamp.Models = append(lab.Scanners[i].Stamp.Models, o.models...)
		if stamp := &lab.Scanners[i].Stamp; ruleMap != nil {
			stamp.RuleMap = ruleMap
			stamp.Digest, _ = scanner.Digest([]any{stamp.Digest, ruleMap})
		}
	}
	return usage(tellApart(lab.Scanners))
}

// cutLabel splits LABEL=SCANNER, unless the whole names a file.
func cutLabel(spec string) (label, rest string) {
	label, rest, labelled := strings.Cut(spec, "=")
	if _, err := os.Stat(spec); err == nil || !labelled {
		return "", spec
	}
	return label, rest
}

func (o *scannerOptions) subject(ctx context.Context, lab *machine, spec string) (trial.Scanner, error) {
	if strings.EqualFold(spec, trial.ReferenceName) {
		return trial.Reference(lab.Corpus, lab.Allow)
	}
	if _, _, isModel := cutModel(spec); isModel {
		return o.model.subject(ctx, lab, spec)
	}
	if hosted, err := o.artex.scanner(spec); err != nil {
		return trial.Scanner{}, err
	} else if hosted != nil && lab.Corpus.Kind() != "" {
		return trial.Scanner{}, fmt.Errorf("%s scans running targets, and %s has only code; name a command or model:NAME", spec, lab.Corpus.Name)
	} else if hosted != nil {
		return trial.NewScanner(ctx, hosted)
	}
	file, err := scanner.Load(spec)
	if err != nil {
		return trial.Scanner{}, err
	}
	// A script that fails prints where it is.
	lab.Redactor = lab.Redactor.Path(file.Folder(), "{scanner}")
	var program scanner.Scanner = scanner.NewCommand(file)
	if file.Image != "" {
		if err := lab.connect(ctx); err != nil {
			return trial.Scanner{}, err
		}
		program = contained.New(lab.Engine, file)
	}
	subject, err := trial.NewScanner(ctx, program)
	subject.FindingsOptional = file.FindingsOptional
	return subject, err
}

// tellApart adds the version to the names of two versions of one scanner.
func tellApart(subjects []trial.Scanner) error {
	uses := map[string]int{}
	for _, s := range subjects {
		uses[s.Stamp.Name]++
	}
	seen := map[string]bool{}
	for i := range subjects {
		stamp := &subjects[i].Stamp
		if uses[stamp.Name] > 1 && stamp.Version != "" {
			stamp.Name += "@" + stamp.Version
		}
		if seen[stamp.Name] {
			return fmt.Errorf("two scanners are called %s; label them, as in --scanner old=a.yaml --scanner new=b.yaml", stamp.Name)
		}
		seen[stamp.Name] = true
	}
	return nil
}
