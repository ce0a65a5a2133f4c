package main

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"flagrant/internal/files"
	"flagrant/internal/textfile"
)

// applyConfig sets, from a file whose keys are flags' names, the flags that the
// command line did not. Its key "command" stands for what follows "--".
func applyConfig(flags *pflag.FlagSet, file string, command *[]string) error {
	if file == "" {
		return nil
	}
	var config map[string][]string
	if err := textfile.Load(file, &config, textfile.Strict); err != nil {
		return err
	}
	// Scanners on the command line replace the file's, however either names them.
	ownScanners := flags.Changed("scanner") || len(*command) > 0
	given := map[string]bool{"scanner": ownScanners, "command": ownScanners}
	flags.Visit(func(flag *pflag.Flag) { given[flag.Name] = true })

	for _, key := range slices.Sorted(maps.Keys(config)) {
		name := strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "_", "-")
		if singular := strings.TrimSuffix(name, "s"); flags.Lookup(name) == nil && flags.Lookup(singular) != nil {
			name = singular
		}
		flag := flags.Lookup(name)
		switch {
		case given[name] && name != "config":
		case name == "command":
			*command = config[key]
		case flag == nil || name == "config":
			return fmt.Errorf("%s: unknown key %q; the keys are the flags in flagrant run --help", file, key)
		default:
			if err := setFromConfig(flags, flag, config[key], filepath.Dir(file)); err != nil {
				return fmt.Errorf("%s: %s: %w", file, key, err)
			}
		}
	}
	return nil
}

func setFromConfig(flags *pflag.FlagSet, flag *pflag.Flag, values []string, dir string) error {
	if _, repeatable := flag.Value.(pflag.SliceValue); !repeatable && len(values) > 1 {
		return fmt.Errorf("takes one value, and has %d; remove the others", len(values))
	}
	for _, value := range values {
		value = strings.TrimSpace(value)
		switch flag.Name {
		case "out", "overrides", "like":
			value = files.Resolve(dir, value)
		case "corpus", "scanner", "ground-truth":
			// These may be built-in names, and a scanner may have a label.
			at := strings.Index(value, "=") + 1
			if _, err := os.Stat(files.Resolve(dir, value[at:])); err == nil {
				value = value[:at] + files.Resolve(dir, value[at:])
			}
		}
		if flag.Value.Type() == "bool" {
			switch strings.ToLower(value) {
			case "yes", "on":
				value = "true"
			case "no", "off":
				value = "false"
			}
		}
		if err := flags.Set(flag.Name, value); err != nil {
			return err
		}
	}
	return nil
}
