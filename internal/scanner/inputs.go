package scanner

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
)

const (
	// longestShown is the length above which a variable's value is recorded by its digest.
	longestShown = 64
	// shortestKey is the length from which a value that may be a secret is taken for a key, which can be rotated.
	shortestKey = 16
	// maxHashed bounds the reading of one input file. Beyond it, only the size counts.
	maxHashed = 256 << 20
	// hidden is recorded for a value that may be a secret, or is a place on this machine.
	hidden = "(not recorded)"
)

// inputs returns what can change the scanner's behaviour without changing its
// digest: the settings among its variables, and the files that its command reads.
func (f File) inputs() map[string]string {
	inputs, secrets := map[string]string{}, f.secrets()
	for _, name := range slices.Concat(f.Env, f.OptionalEnv) {
		value := os.Getenv(name)
		// Credentials are rotated, and addresses differ from one worker to the next.
		isCredential := slices.ContainsFunc(words(name), credentialWord) && !plainSetting(name, value)
		isAddress := basic(name) || strings.HasPrefix(name, "DOCKER_") || hasWord(name, "HOST", "SOCK", "DIR", "PROXY")
		if !isCredential && !isAddress {
			inputs["$"+name] = f.variableInput(name, value, secrets)
		}
	}
	for name, path := range f.inputFiles() {
		if digest := fileInput(path); digest != "" {
			inputs[name] = digest
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	return inputs
}

func (f File) variableInput(name, value string, secrets []string) string {
	if path := f.namedFile(value); path != "" && !holdsOutput(name, path) && !holdsSecrets(name, path) {
		return fileInput(path)
	}
	isPath := filepath.IsAbs(value) || strings.HasPrefix(value, "~") || hasWord(name, "FILE", "PATH")
	if isPath && value != "" || len(value) >= shortestKey && slices.Contains(secrets, value) {
		return hidden
	}
	if slices.Contains(secrets, value) {
		// It is too short for a key, and may yet be a password. Sixteen bits show a change, and are too few to give the value away.
		return fmt.Sprintf("(hidden; its digest begins %.2x)", sha256.Sum256([]byte(value)))
	}
	value = without([]string{value}, secrets)[0]
	if len(value) > longestShown || strings.Contains(value, " /") || strings.Contains(value, "=/") {
		return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(value)))
	}
	return strings.ToValidUTF8(value, "?")
}

// inputFiles returns the paths of the data files among the arguments, under names that hold on any machine.
func (f File) inputFiles() map[string]string {
	paths := map[string]string{}
	for i := 1; i < len(f.Command); i++ {
		option, value := cutOption(f.Command[i])
		if option == "" && strings.HasPrefix(f.Command[i-1], "-") && !strings.Contains(f.Command[i-1], "=") {
			option = f.Command[i-1]
		}
		option, value = strings.TrimSuffix(option, "="), strings.TrimPrefix(value, "@")
		path := f.namedFile(value)
		if path == "" || isScript(path) || holdsOutput(option, path) || holdsSecrets(option, path) {
			continue
		}
		name := filepath.Clean(value)
		if !filepath.IsLocal(name) {
			name = fmt.Sprintf("%s (argument %d)", filepath.Base(name), i)
		}
		paths[strings.ToValidUTF8(name, "?")] = path
	}
	return paths
}

// namedFile returns the path of the ordinary file that a value names, or nothing.
// A container's files are part of its image.
func (f File) namedFile(value string) string {
	if f.Image != "" || value == "" {
		return ""
	}
	path := files.Resolve(f.resolve(f.Dir), value)
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
		return ""
	}
	return path
}

// holdsOutput guesses from a file's name, and its option's, that the scanner writes it.
func holdsOutput(option, path string) bool {
	return hasAnySuffix(strings.ToLower(path), ".log", ".out", ".db", ".sqlite", ".sqlite3", ".pid", ".lock") ||
		hasWord(option, "O", "OUT", "OUTPUT", "OUTFILE", "LOG", "LOGFILE", "REPORT", "RESULT", "RESULTS",
			"SAVE", "WRITE", "EXPORT", "DUMP", "TRACE", "CACHE", "STATE", "SESSION", "HISTORY", "JAR")
}

// holdsSecrets guesses likewise that a file holds credentials, which may change within one experiment.
func holdsSecrets(option, path string) bool {
	name := filepath.Base(path)
	return hasAnySuffix(name, ".env", ".pem") || slices.ContainsFunc(words(option+"/"+name), credentialWord)
}

// fileInput returns a file's digest, or nothing if it cannot be read.
func fileInput(path string) string {
	info, statErr := os.Stat(path)
	sum, err := hashFile(path, maxHashed)
	if statErr != nil || err != nil {
		return ""
	}
	if info.Size() > maxHashed {
		return fmt.Sprintf("sha256:%s of the start of %d bytes", sum, info.Size())
	}
	return "sha256:" + sum
}
