package scanner

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"flagrant/internal/files"
	"flagrant/internal/results"
)

const (
	// longestShown is the length above which a variable's value is recorded by its digest.
	longestShown = 64
	// maxHashed bounds the reading of one input file. Beyond it, only the size counts.
	maxHashed = 256 << 20
	// A folder beyond either of these bounds is not recorded.
	maxFolderEntries, maxFolderBytes = 20_000, 64 << 20
	// here starts the record of an input that each machine of a cluster has for itself.
	here = "on this machine: "
)

// ClusterInputs returns the inputs on which a cluster's machines must agree. The
// submitter may lack the workers' credentials, addresses and installed folders.
func ClusterInputs(inputs map[string]string) map[string]string {
	inputs = maps.Clone(inputs)
	maps.DeleteFunc(inputs, func(_, record string) bool { return strings.HasPrefix(record, here) })
	return inputs
}

// inputs returns what can change the scanner's behaviour without changing its
// digest: its variables, and the files and folders that its command reads.
func (f File) inputs() map[string]string {
	inputs, secrets := map[string]string{}, longestFirst(f.secrets())
	for _, name := range slices.Concat(f.Env, f.OptionalEnv) {
		if !basic(name) {
			inputs["$"+name] = f.variableInput(name, os.Getenv(name), secrets)
		}
	}
	for i := 1; i < len(f.Command); i++ {
		option, value := optionAt(f.Command, i)
		for _, name := range possiblePaths(value) {
			record := f.pathInput(option, name)
			// A script's content is in the digest already.
			if record == "" || name == value && isScript(f.namedFile(name)) {
				continue
			}
			name = filepath.Clean(name)
			if !filepath.IsLocal(name) {
				name = fmt.Sprintf("%s (argument %d)", filepath.Base(name), i)
			}
			inputs[strings.ToValidUTF8(name, "?")] = record
		}
	}
	if len(inputs) == 0 {
		return nil
	}
	return inputs
}

// variableInput returns a record that changes with a variable's value, unless that is a credential or a place.
func (f File) variableInput(name, value string, secrets []string) string {
	switch {
	case value == "" && isCredential(name, value):
		return here + "not set"
	case isCredential(name, value) || slices.Contains(secrets, value):
		return here + "set"
	}
	if record := f.pathInput(name, value); record != "" && !strings.HasPrefix(record, here) {
		return record
	}
	if isPlace(name, value) {
		return ""
	}
	rest := without([]string{value}, secrets)[0]
	isPlain := len(value) < minSecretLength || quantity.MatchString(value) || plainWords.MatchString(value) ||
		namesSetting(name) || hasWord(name, "MODEL", "MODELS")
	if isPlain && len(value) <= longestShown && !strings.ContainsAny(value, "={") && !strings.Contains(value, " /") &&
		!address.MatchString(value) {
		return strings.ToValidUTF8(rest, "?")
	}
	// It may yet be a password. Sixteen bits show a change, and are too few to give the value away.
	record := fmt.Sprintf("(hidden; its digest begins %.2x)", sha256.Sum256([]byte(rest)))
	if address.FindString(value) == value {
		return here + record
	}
	return record
}

// isPlace reports whether a variable says where something is on this machine, or how this machine reaches it.
func isPlace(name, value string) bool {
	if strings.HasPrefix(name, "DOCKER_") && !hasWord(name, "IMAGE") {
		return true
	}
	if slices.Contains([]string{"HOST", "SOCK", "PROXY"}, lastWord(name)) {
		isNumber := quantity.MatchString(value) && strings.Count(value, ".") < 2
		return !isNumber && !onOrOff.MatchString(value)
	}
	if filepath.IsAbs(value) || strings.HasPrefix(value, "~") {
		return true
	}
	parsed, err := url.Parse(value)
	if err != nil {
		return false
	}
	return parsed.Scheme == "unix" || parsed.Hostname() == "localhost" || net.ParseIP(parsed.Hostname()).IsLoopback()
}

// possiblePaths returns a value and its parts, as in @body.json, words.txt:FUZZ and a.txt,b.txt.
func possiblePaths(value string) []string {
	if strings.Contains(value, "://") {
		return nil
	}
	parts := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune("@:,=", r) })
	return slices.Compact(append(parts, value))
}

// pathInput returns the digest of the file or folder that an option or variable names, or nothing if it is no input.
func (f File) pathInput(option, value string) string {
	path, info := f.namedPath(value)
	switch {
	case info == nil || holdsOutput(option, path) || holdsSecrets(option, path):
		return ""
	case info.Mode().IsRegular():
		return fileInput(path, info.Size())
	case !info.IsDir() || f.isSurrounding(path):
		return ""
	}
	record := folderInput(files.RealPath(path))
	if record != "" && !filepath.IsLocal(value) {
		return here + record
	}
	return record
}

// namedPath returns what a value names on this machine, if anything. A container's files are part of its image.
func (f File) namedPath(value string) (string, fs.FileInfo) {
	if f.Image != "" || value == "" {
		return "", nil
	}
	path := files.Resolve(f.resolve(f.Dir), value)
	info, err := os.Stat(path)
	if err != nil || strings.HasPrefix(path, "/dev/") || strings.HasPrefix(path, "/proc/") {
		return "", nil
	}
	return path, info
}

// namedFile returns the path of the ordinary file that a value names, or nothing.
func (f File) namedFile(value string) string {
	path, info := f.namedPath(value)
	if info == nil || !info.Mode().IsRegular() {
		return ""
	}
	return path
}

// isSurrounding reports whether a folder is one that many programs write to:
// one such as /tmp, or one that is or holds a working folder.
func (f File) isSurrounding(folder string) bool {
	folder = files.RealPath(folder)
	work, _ := os.Getwd()
	return filepath.Dir(folder) == "/" || files.Inside(folder, work) || files.Inside(folder, f.resolve(f.Dir))
}

// subject returns the word that says what the file after an option is for, such as LOG in --log-file.
func subject(option string) string {
	return lastWord(option, "FILE", "PATH", "DIR", "DIRECTORY", "FOLDER", "TO", "JSON", "XML", "HTML", "CSV", "SARIF")
}

// holdsOutput guesses from a file's name, and its option's, that the scanner writes it.
func holdsOutput(option, path string) bool {
	return hasAnySuffix(strings.ToLower(path), ".log", ".out", ".db", ".sqlite", ".sqlite3", ".pid", ".lock") ||
		slices.Contains([]string{
			"O", "OUT", "OUTPUT", "OUTFILE", "OUTDIR", "LOG", "LOGFILE", "REPORT", "RESULT", "SAVE", "WRITE", "EXPORT",
			"DUMP", "TRACE", "CACHE", "STATE", "SESSION", "HISTORY", "JAR", "WORK", "WORKDIR", "TMP", "TEMP", "HOME",
		}, stem(subject(option)))
}

// holdsSecrets guesses likewise that a file holds credentials, which may change within one experiment.
func holdsSecrets(option, path string) bool {
	name := strings.TrimSuffix(path, filepath.Ext(path))
	return hasAnySuffix(path, ".env", ".pem", ".key") || credentialWord(subject(option)) || credentialWord(lastWord(name))
}

// fileInput returns a file's digest, or nothing if it cannot be read.
func fileInput(path string, size int64) string {
	sum, err := hashFile(path, maxHashed)
	if err != nil {
		return ""
	}
	if size > maxHashed {
		return fmt.Sprintf("sha256:%s of the start of %d bytes", sum, size)
	}
	return "sha256:" + sum
}

// folderInput returns a digest of the names and contents of a folder's files, or nothing if it has none that count.
func folderInput(folder string) string {
	paths, err := listInputs(folder)
	if err != nil || len(paths) == 0 {
		return ""
	}
	hash := sha256.New()
	for _, path := range paths {
		sum, _ := hashFile(path, maxFolderBytes) // a file that cannot be read counts by its name
		fmt.Fprintf(hash, "%q %s\n", strings.TrimPrefix(path, folder), sum)
	}
	return fmt.Sprintf("sha256:%x", hash.Sum(nil))
}

// listInputs returns a folder's files, without hidden ones and by-products. It
// fails for a folder that is beyond the bounds, or holds a run.
func listInputs(folder string) (paths []string, err error) {
	var entries, bytes int64
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		entries++
		if err != nil {
			return err
		}
		name := entry.Name()
		isIgnored := path != folder && strings.HasPrefix(name, ".") || name == "__pycache__"
		if isIgnored && entry.IsDir() {
			return fs.SkipDir
		}
		info, err := os.Stat(path)
		if err == nil && info.Mode().IsRegular() && !isIgnored && !holdsOutput("", path) {
			paths = append(paths, path)
			bytes += info.Size()
		}
		if entries > maxFolderEntries || bytes > maxFolderBytes || name == results.PlanFile || name == results.DefaultDir {
			return errors.New("not a folder of inputs")
		}
		return nil
	})
	return paths, err
}
