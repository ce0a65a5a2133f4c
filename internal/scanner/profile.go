package scanner

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
)

// Profile stamps the file's scanner. versionOutput is what its
// VersionInvocation printed, if it has one.
func (f File) Profile(versionOutput string) (Profile, error) {
	digest, err := f.digest()
	if err != nil {
		return Profile{}, fmt.Errorf("stamp scanner %s: %w", f.Name, err)
	}
	stamp := results.Scanner{
		Name: f.Name, Version: cmp.Or(f.Version, versionIn(versionOutput)), Digest: digest,
		Models: f.models(), Inputs: f.inputs(),
	}
	return Profile{Stamp: stamp, Secrets: f.secrets(), Contained: f.Image != ""}, nil
}

// Digest returns the stamp's digest of a scanner's definition.
func Digest(definition any) (string, error) {
	data, err := json.Marshal(definition)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(data)), err
}

func (f File) models() []string {
	var models []string
	for _, model := range f.Models {
		if name := os.ExpandEnv(model); name != "" {
			models = append(models, name)
		}
	}
	return models
}

// versionIn picks the version out of a banner, or else takes the first line.
func versionIn(output string) string {
	firstLine, _, _ := strings.Cut(strings.TrimSpace(output), "\n")
	version := regexp.MustCompile(`\d+(\.\d+)+([-+]?\w+(\.\w+)*)*`).FindString(output)
	return fmt.Sprintf("%.80s", cmp.Or(version, strings.TrimSpace(firstLine)))
}

// digest covers the file's values, with each script's content in place of its
// path, so that it is the same wherever the scanner is checked out. Stored
// runs hold these digests, so what else a scanner depends on goes in its inputs.
func (f File) digest() (string, error) {
	inArguments := f.argumentSecrets()
	f.VersionCommand = without(f.VersionCommand, inArguments)
	command := without(f.Command, slices.Concat(inArguments, f.privateValues()))
	for i, arg := range command {
		if f.Image == "" {
			var err error
			arg, err = f.fingerprint(arg, i == 0)
			if err != nil {
				return "", err
			}
		}
		command[i] = arg
	}
	f.Command, f.Models = command, f.models()
	return Digest(f)
}

// privateValues returns the values of variables that are cut out of the command before it is digested.
// Stored digests depend on this rule, which cuts more than the secrets: what else it cuts is among the inputs.
func (f File) privateValues() []string {
	values := f.variableSecrets()
	isListed := func(name string) bool { return slices.Contains(f.Env, name) || slices.Contains(f.OptionalEnv, name) }
	for _, entry := range slices.Concat(f.passedOn(), f.inherited()) {
		name, value, _ := strings.Cut(entry, "=")
		isPrivate := slices.ContainsFunc(words(name), credentialWord) ||
			isListed(name) && !slices.Contains(f.models(), value)
		if isPrivate && !keptInDigest(name) {
			values = append(values, value)
		}
	}
	return longEnough(values)
}

// keptInDigest reports whether a variable's value stays in the command that is digested.
func keptInDigest(name string) bool {
	return basic(name) || name == "PWD" || hasAnySuffix("_"+strings.ToUpper(name),
		"_MODEL", "_LLM", "_MODE", "_EFFORT", "_REGION", "_HOST", "_FILE", "_PATH", "_DIR", "_SOCK", "_CONTEXT")
}

// without returns some arguments with some texts cut out of them.
func without(args, texts []string) []string {
	args = slices.Clone(args)
	for i := range args {
		for _, text := range texts {
			args[i] = strings.ReplaceAll(args[i], text, "")
		}
	}
	return args
}

// fingerprint returns what stands for an argument in the digest. Programs on
// the PATH count by name, since they differ between machines. Other files are
// read only if they are code or configuration: the rest are left to inputs.
func (f File) fingerprint(arg string, isProgram bool) (string, error) {
	var option, path string
	if isProgram {
		path, _ = f.findProgram(arg)
		if onPath, err := exec.LookPath(filepath.Base(arg)); err == nil && onPath == path {
			return filepath.Base(arg), nil
		}
	} else {
		option, path = cutOption(arg)
		path = files.Resolve(f.resolve(f.Dir), path)
	}
	if !isScript(path) {
		return arg, nil
	}
	sum, err := hashFile(path, math.MaxInt64)
	return option + sum, err
}

// hashFile returns the SHA-256 of a file, up to a number of its bytes, in hex.
func hashFile(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, io.LimitReader(file, limit))
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// isScript reports whether a path is an executable file, or one of code or configuration.
func isScript(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	extensions := []string{
		".sh", ".bash", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php", ".lua", ".go", ".jar",
		".yaml", ".yml", ".toml",
	}
	return info.Mode()&0o111 != 0 || slices.Contains(extensions, strings.ToLower(filepath.Ext(path)))
}
