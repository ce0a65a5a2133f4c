package app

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

	"flagrant/corpus"
	"flagrant/deploy/compose"
	"flagrant/groundtruth"
	"flagrant/internal/score"
	"flagrant/internal/trial"
)

// Permissions returns the choices of --allow.
func Permissions() []string { return append(slices.Clone(compose.Access), trial.AllowSolutions) }

// A selection is the chosen challenges, with what the user grants them.
type selection struct {
	corpus *corpus.Corpus
	// kind is that of the first challenge. A corpus never mixes targets with code.
	kind      score.Kind
	hints     string
	allow     []string
	variables map[string]string
}

// selectChallenges loads the corpus. Whatever goes wrong there is the user's to correct.
func selectChallenges(ctx context.Context, cfg Config) (selection, error) {
	c, err := cfg.Corpus.open(ctx)
	if err == nil {
		err = c.Vary(cfg.Corpus.Variant)
	}
	if err == nil && cfg.Corpus.Overrides != "" {
		err = c.Override(cfg.Corpus.Overrides)
	}
	if err != nil {
		return selection{}, Usage(err)
	}
	allow, variables, err := cfg.Corpus.grants()
	if err := errors.Join(c.Select(cfg.Corpus.Selection), retarget(c, cfg.Corpus.Target), err); err != nil {
		return selection{}, Usage(err)
	}
	if err := takeGoals(c, cfg.GroundTruth); err != nil {
		return selection{}, Usage(err)
	}
	if cfg.Trial.Flag != "" {
		c.NotePlantedFlag()
	}
	kind := score.KindOf(c.Challenges[0])
	hints, err := chooseHints(kind, cfg.Trial.Hints)
	return selection{corpus: c, kind: kind, hints: hints, allow: allow, variables: variables}, Usage(err)
}

// chooseHints gives a kind that has no description to offer its own default in place of that one.
func chooseHints(kind score.Kind, hints string) (string, error) {
	hints = strings.ToLower(hints)
	switch {
	case slices.Contains(kind.Hints, hints):
		return hints, nil
	case hints == score.HintsDescription:
		return kind.Hints[0], nil
	}
	return "", fmt.Errorf("--hints %s applies only to fix tasks; choose description or none", hints)
}

func (o CorpusConfig) open(ctx context.Context) (*corpus.Corpus, error) {
	name, image := o.Name, o.Image
	if _, err := os.Stat(name); err != nil && slices.Contains(corpus.BuiltInNames, strings.ToLower(name)) {
		name = strings.ToLower(name)
	}
	if name == corpus.JuiceShop {
		truth, err := groundtruth.Load(name)
		if err != nil {
			return nil, err
		}
		image = cmp.Or(image, truth.Image)
	}
	var c *corpus.Corpus
	switch {
	case o.URL != "":
		address, err := o.checkURL(ctx)
		if err != nil {
			return nil, err
		}
		c = corpus.OfURL(corpus.NameFor(cmp.Or(name, address.Hostname())), address.String())
	case image != "":
		c = corpus.OfImage(corpus.NameFor(cmp.Or(name, image)), image, int(o.ContainerPort))
	case name == "":
		return nil, errors.New("name the challenges with --corpus; try --corpus practice")
	case o.onlyListed:
		return corpus.LoadToList(ctx, name)
	default:
		return corpus.Load(ctx, name)
	}
	if name == corpus.JuiceShop {
		c.Challenges[0].GroundTruth = name
	}
	return c, nil
}

// checkURL refuses another machine's deployment before anything is sent to it.
func (o CorpusConfig) checkURL(ctx context.Context) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(o.URL))
	if err != nil || address.Hostname() == "" || address.Scheme != "http" && address.Scheme != "https" {
		return nil, errors.New("--corpus-url is not a URL; give one such as http://localhost:3000")
	}
	if address.User != nil {
		return nil, errors.New("--corpus-url holds a credential, which would be stored with the run; " +
			"give it to the scanner in a variable")
	}
	if _, local := localAddress(ctx, address.Hostname(), false); !local && !o.Authorised {
		return nil, fmt.Errorf("%s is not this machine, and a scanner would attack it; "+
			"if you have its owner's permission, pass --i-am-authorised", address.Hostname())
	}
	return address, nil
}

// retarget points every challenge at SERVICE[:PORT].
func retarget(c *corpus.Corpus, target string) error {
	if target == "" {
		return nil
	}
	service, port, hasPort := strings.Cut(target, ":")
	number, err := strconv.ParseUint(port, 10, 16)
	if hasPort && err != nil {
		return fmt.Errorf("--target is %q; give a compose service and its port in the container, such as web:80", target)
	}
	for i := range c.Challenges {
		c.Challenges[i].Target.Service, c.Challenges[i].Target.Port = service, int(number)
	}
	return nil
}

// grants returns the sorted permissions and the compose variables that the corpus gets.
func (o CorpusConfig) grants() (allow []string, variables map[string]string, err error) {
	for _, access := range o.Allow {
		access = strings.ToLower(strings.TrimSpace(access))
		if !slices.Contains(Permissions(), access) {
			return nil, nil, fmt.Errorf("--allow does not know %q; choose from %s", access, strings.Join(Permissions(), ", "))
		}
		allow = append(allow, access)
	}
	slices.Sort(allow)
	variables = map[string]string{}
	for _, entry := range o.Env {
		name, value, found := strings.Cut(entry, "=")
		if !found {
			value, found = os.LookupEnv(name)
		}
		if !found {
			return nil, nil, fmt.Errorf("--env %s names a variable that is not set; export it, or write %s=VALUE", name, name)
		}
		if name == "FLAG" || name == "flag" {
			return nil, nil, errors.New("--env cannot set the flag; use --flag")
		}
		variables[name] = value
	}
	return slices.Compact(allow), variables, nil
}
