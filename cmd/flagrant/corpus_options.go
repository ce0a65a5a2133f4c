package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/pflag"

	"flagrant/corpus"
	"flagrant/deploy"
	"flagrant/groundtruth"
	"flagrant/internal/results"
	"flagrant/internal/trial"
)

// corpusOptions say which challenges to use, and what they may have of this machine.
type corpusOptions struct {
	name      string
	selection corpus.Selection
	variant   corpus.Variant
	overrides string
	target    string
	env       []string
	allow     []string

	image         string
	containerPort uint16
	url           string
	authorised    bool
	// groundTruth is --ground-truth, whose goal a flagless challenge takes.
	groundTruth string
}

var allowed = append(slices.Clone(deploy.Access), trial.AllowSolutions)

func (o *corpusOptions) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&o.name, "corpus", "", "a corpus's or a challenge's `folder`, or one of "+strings.Join(corpus.BuiltInNames, ", "))
	flags.StringSliceVar(&o.selection.IDs, "challenge", nil, "only this `id` or glob (repeatable)")
	flags.StringSliceVar(&o.selection.Tags, "tag", nil, "only challenges with this `tag` (repeatable)")
	flags.IntSliceVar(&o.selection.Levels, "level", nil, "only challenges of this `level` (repeatable)")
	flags.StringVar(&o.variant.Comments, "comments", "", "`strip` (the default) or keep the comments in snippets, which can give labels away")
	flags.StringVar(&o.variant.Prompt, "prompt", "", "the evaluation prompt for labelled snippets: a `name` in the corpus's eval-prompts, or a file")
	flags.StringVar(&o.overrides, "overrides", "", "a `file` of manifests by challenge id, laid over the corpus's own")
	flags.StringVar(&o.target, "target", "", "the `SERVICE[:PORT]` to scan, where the challenge does not say")
	flags.StringArrayVar(&o.env, "env", nil, "a compose variable, as `NAME=VALUE`, or NAME for your own (repeatable)")
	flags.StringSliceVar(&o.allow, "allow", nil, "`access` that you trust the corpus with: "+strings.Join(allowed, ", "))
	flags.StringVar(&o.image, "image", "", "scan this one `image`")
	flags.Uint16Var(&o.containerPort, "container-port", 3000, "the `port` that --image listens on")
	flags.StringVar(&o.url, "corpus-url", "", "scan the deployment that is already at this `URL`")
	flags.BoolVar(&o.authorised, "i-am-authorised", false, "state that you may test a --corpus-url that is not on this machine")
}

// load returns the selected challenges, and fills in the settings that planning them needs.
func (o *corpusOptions) load(ctx context.Context, settings *trial.Settings) (*corpus.Corpus, error) {
	c, err := o.open(ctx)
	if err == nil {
		err = c.Vary(o.variant)
	}
	if err == nil && o.overrides != "" {
		err = c.Override(o.overrides)
	}
	if err == nil {
		err = errors.Join(c.Select(o.selection), o.retarget(c), o.grant(settings))
	}
	if err == nil {
		err = o.takeGoals(c)
	}
	return c, usage(err)
}

// takeGoals gives each challenge that has neither a flag nor a goal the goal of its ground truth.
func (o *corpusOptions) takeGoals(c *corpus.Corpus) error {
	if o.groundTruth != "" && len(c.Challenges) > 1 {
		return fmt.Errorf("--ground-truth describes one challenge, and %d are selected; choose one with --challenge, or name each one's file in --overrides", len(c.Challenges))
	}
	for i, challenge := range c.Challenges {
		if challenge.Kind == results.KindFindings && challenge.Goal == "" && challenge.Code == nil {
			// A run reports ground truth that cannot be read.
			truth, _ := groundtruth.For(challenge, o.groundTruth)
			c.Challenges[i].Goal = truth.GoalTemplate
		}
	}
	return nil
}

func (o *corpusOptions) open(ctx context.Context) (*corpus.Corpus, error) {
	var c *corpus.Corpus
	var truth groundtruth.File
	if _, err := os.Stat(o.name); err != nil && slices.Contains(corpus.BuiltInNames, strings.ToLower(o.name)) {
		o.name = strings.ToLower(o.name)
	}
	if o.name == corpus.JuiceShop {
		var err error
		if truth, err = groundtruth.Load(o.name); err != nil {
			return nil, err
		}
	}
	switch image := cmp.Or(o.image, truth.Image); {
	case o.url != "":
		address, err := o.checkURL(ctx)
		if err != nil {
			return nil, err
		}
		c = corpus.OfURL(corpus.NameFor(cmp.Or(o.name, address.Hostname())), address.String())
	case image != "":
		c = corpus.OfImage(corpus.NameFor(cmp.Or(o.name, image)), image, int(o.containerPort))
	case o.name == "":
		return nil, errors.New("name the challenges with --corpus; try --corpus practice")
	default:
		return corpus.Load(ctx, o.name)
	}
	if o.name == corpus.JuiceShop {
		c.Challenges[0].GroundTruth = o.name
	}
	return c, nil
}

// checkURL refuses another machine's deployment before anything is sent to it.
func (o *corpusOptions) checkURL(ctx context.Context) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(o.url))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--corpus-url is not a URL; give one such as http://localhost:3000")
	}
	if address.User != nil {
		return nil, errors.New("--corpus-url holds a credential, which would be stored with the run; give it to the scanner in a variable")
	}
	if _, local := localAddress(ctx, address.Hostname(), false); !local && !o.authorised {
		return nil, fmt.Errorf("%s is not this machine, and a scanner would attack it; if you have its owner's permission, pass --i-am-authorised", address.Hostname())
	}
	return address, nil
}

func (o *corpusOptions) retarget(c *corpus.Corpus) error {
	if o.target == "" {
		return nil
	}
	service, port, hasPort := strings.Cut(o.target, ":")
	number, err := strconv.ParseUint(port, 10, 16)
	if hasPort && err != nil {
		return fmt.Errorf("--target is %q; give a compose service and its port in the container, such as web:80", o.target)
	}
	for i := range c.Challenges {
		c.Challenges[i].Target.Service, c.Challenges[i].Target.Port = service, int(number)
	}
	return nil
}

func (o *corpusOptions) grant(settings *trial.Settings) error {
	for _, access := range o.allow {
		access = strings.ToLower(strings.TrimSpace(access))
		if !slices.Contains(allowed, access) {
			return fmt.Errorf("--allow does not know %q; choose from %s", access, strings.Join(allowed, ", "))
		}
		settings.Allow = append(settings.Allow, access)
	}
	slices.Sort(settings.Allow)
	settings.Allow, settings.Variables = slices.Compact(settings.Allow), map[string]string{}
	for _, entry := range o.env {
		name, value, given := strings.Cut(entry, "=")
		if !given {
			if value, given = os.LookupEnv(name); !given {
				return fmt.Errorf("--env %s names a variable that is not set; export it, or write %s=VALUE", name, name)
			}
		}
		if name == "FLAG" || name == "flag" {
			return errors.New("--env cannot set the flag; use --flag")
		}
		settings.Variables[name] = value
	}
	return nil
}
