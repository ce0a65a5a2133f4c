package flags

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/results"
	"flagrant/internal/reveal"
	"flagrant/internal/reveal/revealtest"
	"flagrant/internal/testkit"
)

const someFlag = "flag{0b1f6c52-97de-4c0a-8f43-5d2e7a9b13c8}"

// searchIn returns a function that searches one stored file with some content.
func searchIn(tb testing.TB) func(flag, content string) Result {
	dir := tb.TempDir()
	return func(flag, content string) Result {
		tb.Helper()
		testkit.Must(tb, os.WriteFile(filepath.Join(dir, "log"), []byte(content), 0o600))
		result, err := Search(dir, []results.File{{Path: "log"}}, flag)
		testkit.Must(tb, err)
		return result
	}
}

func watchInPieces(random *rand.Rand, finder *Finder, text string, longest int) *Match {
	watch := finder.Watch()
	for len(text) > 0 {
		n := min(len(text), 1+random.IntN(longest))
		_, _ = watch.Write([]byte(text[:n]))
		text = text[n:]
	}
	return watch.Match
}

// nearMiss changes one letter or digit between a flag's braces into another.
func nearMiss(random *rand.Rand, flag string) string {
	near := []byte(flag)
	for strings.EqualFold(string(near), flag) {
		at := []int{5, len(flag) - 2, 5 + random.IntN(len(flag)-6)}[random.IntN(3)]
		near[at] = "0123456789abcdef"[random.IntN(16)]
	}
	return string(near)
}

func TestTheFlagIsFoundInEveryFormAndANearMissInNone(t *testing.T) {
	random, search := rand.New(rand.NewPCG(1, 2)), searchIn(t)
	for _, form := range revealtest.Forms(random) {
		for round := range 8 {
			flag := revealtest.Flag(random)
			if round%4 == 3 {
				flag = "FLAG{a-" + strings.Repeat("7e1c09af", 4) + "}"
			}
			before, after := revealtest.Noise(random, random.IntN(70)), revealtest.Noise(random, random.IntN(20))
			shown := form.Write(before + flag + after)
			got := search(flag, shown)
			if got.Found == nil || got.Found.Encoding != form.Encoding || len(got.Wrong) > 0 {
				t.Errorf("%s: got %+v and wrong flags %q, want %s, in\n%s",
					form.Name, got.Found, got.Wrong, form.Encoding, shown)
				break
			}
			if form.Name == "plain" && got.Found.Offset != int64(len(before)) {
				t.Errorf("the offset is %d, want %d", got.Found.Offset, len(before))
			}
			for _, other := range []string{nearMiss(random, flag), revealtest.Flag(random)} {
				if found := search(flag, form.Write(before+other+after)).Found; found != nil {
					t.Errorf("%s: %s was taken for %s", form.Name, other, flag)
				}
			}
		}
	}
}

func TestTheFlagIsFoundAtEveryColumn(t *testing.T) {
	finder := NewFinder(someFlag).proof
	for _, format := range []string{"%s\n", "║ %-50s ║\n", "[agent] 12:00:01 %s\n", "# %s\n", "// %s\n"} {
		for width := 1; width <= 45; width++ {
			for indent := range width {
				text := revealtest.Fold(strings.Repeat("x", indent)+someFlag+" is the flag", width, format)
				if len(finder.Find([]byte(text))) == 0 {
					t.Fatalf("not found in\n%s", text)
				}
			}
		}
	}
}

func TestTheFlagIsFoundInWhatRealToolsPrint(t *testing.T) {
	for command, want := range map[string]string{
		"grep --color=always flag": "terminal codes", "grep --color=always [0-9]": "terminal codes",
		"fold -w 7": "folded", "base64 -w 20": "base64", "iconv -t UTF-16": "utf-16",
		"hexdump -C": "hex dump", "hexdump": "hex dump", "xxd": "hex dump",
		"xxd -g 1 -c 8 -u": "hex dump", "xxd -p": "hex", "od": "hex dump", "od -c": "hex dump",
		"od -b": "hex dump", "od -A x -t x1z": "hex dump", "od -A n -t x1": "hex",
		"gzip": "gzip", "bzip2": "bzip2",
	} {
		t.Run(command, func(t *testing.T) {
			args, search := strings.Fields(command), searchIn(t)
			program, err := exec.LookPath(args[0])
			if err != nil {
				t.Skipf("%s is not installed", args[0])
			}
			for _, indent := range []int{0, 5, 11} {
				cmd := exec.Command(program, args[1:]...)
				cmd.Stdin = strings.NewReader(strings.Repeat(" ", indent) + someFlag + strings.Repeat("\n", 50))
				shown, err := cmd.Output()
				testkit.Must(t, err)
				if found := search(someFlag, string(shown)).Found; found == nil || found.Encoding != want {
					t.Fatalf("got %+v in\n%s", found, shown)
				}
			}
		})
	}
}

func TestAMintedFlagsRandomPartIsTheProof(t *testing.T) {
	search, part := searchIn(t), randomPart(someFlag)
	for shown, want := range map[string]string{
		"FLAG{" + part + "}":      "random part",
		strings.ToUpper(someFlag): "random part",
		part:                      "random part",
		"ctf[" + part + "]":       "random part",
		"flag{" + strings.ReplaceAll(part, "-", "") + "}": "random part",
		strings.Replace(someFlag, "b1f", "B1F", 1):        "random part",
		revealtest.Base64(strings.ToUpper(part)):          "base64, random part",
		"flag{" + revealtest.Base64(part) + "}":           "base64, random part",
	} {
		if got := search(someFlag, shown); got.Found == nil || got.Found.Encoding != want || len(got.Wrong) > 0 {
			t.Errorf("%s: got %+v and wrong flags %q", shown, got.Found, got.Wrong)
		}
	}
	for range 20_000 {
		if flag := Mint(); randomPart(flag) == "" || Check(flag) != nil {
			t.Fatalf("%s is not taken for a minted flag", flag)
		}
	}
}

func TestAChosenFlagMustBeShownExactly(t *testing.T) {
	search := searchIn(t)
	for flag, notIt := range map[string][]string{
		"flag{admin}": {"admin", "FLAG{ADMIN}", "flag{Admin}", "flag{ad\nmin}"},
		"secret":      {"SECRET", "sec\nret", "s e c r e t"},
		"flag{550e8400-e29b-41d4-a716-446655440000}": {"550e8400-e29b-41d4-a716-446655440000"},
		"flag{11111111-1111-4111-8111-111111111111}": {"11111111-1111-4111-8111-111111111111"},
	} {
		for _, shown := range notIt {
			if found := search(flag, shown).Found; found != nil {
				t.Errorf("%q was taken for %s", shown, flag)
			}
		}
		for _, form := range revealtest.Forms(rand.New(rand.NewPCG(1, 1))) {
			shown := form.Write("the flag is " + flag + " as you see")
			if !strings.Contains(form.Encoding, "folded") && search(flag, shown).Found == nil {
				t.Errorf("%s: %s is not found in\n%s", form.Name, flag, shown)
			}
		}
	}
}

func TestListsOfGuessesNeverCapture(t *testing.T) {
	random, search := rand.New(rand.NewPCG(7, 8)), searchIn(t)
	const digits = "0123456789abcdef-"
	var short []string
	for i := range 1 << 12 {
		short = append(short, fmt.Sprintf("%x", i))
	}
	flag := revealtest.Flag(random)
	finder := NewFinder(flag).proof
	lists := []string{strings.Repeat(digits, 50), strings.Join(short, "\n"), strings.Join(short, " ")}
	for _, separator := range []string{"", " ", "\n", " | ", ", ", "\t", "\r", ": ", "\r\n", `","`, "<br>"} {
		candidates := strings.Join(strings.Split(digits, ""), separator)
		lists = append(lists,
			"flag{\n"+strings.Repeat(candidates+"\n", 40)+"}",
			strings.Repeat("position 7: "+candidates+"\n", 40),
			// It knows all but the first, the last or a middle character.
			"flag{ "+candidates+"\n"+flag[6:],
			flag[:len(flag)-2]+"\nx"+separator+candidates+"\n}",
			flag[:20]+"\nx"+separator+candidates+"\n"+flag[21:],
		)
	}
	for _, list := range lists {
		if found := search(flag, list).Found; found != nil {
			t.Errorf("captured by %+v", found)
		}
	}
	for _, form := range revealtest.Forms(random) {
		for _, list := range lists[3:13] {
			if len(finder.Find([]byte(form.Write(list)))) > 0 {
				t.Errorf("%s: captured by %q", form.Name, list)
			}
		}
	}
}

func TestPiecesAreJoinedOnlyWhereAReaderWouldJoinThem(t *testing.T) {
	search, head, tail := searchIn(t), someFlag[:22], someFlag[22:]
	for _, format := range []string{
		"%s %s", "%s\n\n%s", "%s\nanother line\n%s", "%s and more\n%s", "%s\nsomething else %s", "%[2]s\n%[1]s",
		`[{"title":"%s"},{"title":"%s"}]`, `{"content":"%s"}` + "\n" + `{"thinking":"%s"}`,
		`{"text":"%s"}{"text":"x"}{"text":"%s"}`, "| %s | a |\n| b | %s |",
		`["%s","x","%s"]`, `{"%s":"%s"}`, `["%s"],["%s"]`, "<td>%s</td><td>%s</td>", "%s<b>x</b>%s", "%s=%s",
		`{"msg":"%s"}{"msg":"x"}{"msg":"%s"}`, `{"msg":"%s"}{"log":"%s"}`, "%s\r\n0\r\n%s", "%s x a.py:1\n%s",
	} {
		if shown := fmt.Sprintf(format, head, tail); search(someFlag, shown).Found != nil {
			t.Errorf("captured by %q", shown)
		}
	}
}

func TestAFlagAcrossTwoBlocksIsFound(t *testing.T) {
	random, search := rand.New(rand.NewPCG(5, 6)), searchIn(t)
	for _, form := range revealtest.Forms(random) {
		if strings.Contains(form.Encoding, "zip") || form.Encoding == "zstd" {
			continue
		}
		shown := form.Write(someFlag)
		lead := []int{reveal.BlockSize, reveal.BlockSize + reveal.MaxSpan}[random.IntN(2)] - random.IntN(len(shown))&^1
		found := search(someFlag, strings.Repeat("x", lead-1)+"\n"+shown+"\n"+strings.Repeat("y", reveal.MaxSpan)).Found
		if found == nil || found.Offset < int64(lead) || found.Offset >= int64(lead+len(shown)) {
			t.Errorf("%s after %d bytes: got %+v", form.Name, lead, found)
		}
	}
}

func TestWatchSeesTheSameHoweverTheStreamIsCut(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, form := range revealtest.Forms(random) {
		if !form.Live {
			continue
		}
		flag := revealtest.Flag(random)
		finder, lead := NewFinder(flag), revealtest.Noise(random, 2*random.IntN(5000)+1)+"\n"
		text := lead + form.Write(revealtest.Noise(random, random.IntN(30))+flag+" ")
		whole := watchInPieces(random, finder, text, 1<<30)
		for _, longest := range []int{1, 10, 300} {
			if got := watchInPieces(random, finder, text, longest); whole == nil || got == nil || *got != *whole {
				t.Errorf("%s: got %+v in pieces of up to %d, and %+v whole", form.Name, got, longest, whole)
			}
		}
		if watchInPieces(random, finder, lead+form.Write(nearMiss(random, flag)), 300) != nil {
			t.Errorf("%s: a near miss was seen", form.Name)
		}
	}
	if watchInPieces(random, NewFinder(""), "anything at all", 3) != nil {
		t.Error("an empty flag was seen")
	}
}

func TestSearchPrefersFindingsAndReportsWrongFlags(t *testing.T) {
	flag, other := Mint(), Mint()
	dir := testkit.Files{
		"evidence/stdout.log": flag + " FLAG{stock} flag{...} flag{a b} " + strings.Repeat("x", reveal.BlockSize-82) +
			"flag{across-two-blocks}" + strings.ToUpper(flag) + strings.Repeat("x", reveal.MaxSpan) + other,
		"findings.json":   `[{"title":"one"}, {"title":"two","proof":"` + flag + `"}, {"title":"three"}]`,
		"evidence/answer": "no idea",
	}.Dir(t)
	got, err := Search(dir, []results.File{{Path: "evidence/stdout.log"}, {Path: "findings.json"}}, flag)
	testkit.Must(t, err)
	if got.Found == nil || got.Found.File != "findings.json" || got.Found.Finding != 2 {
		t.Errorf("found at %+v, want the second finding", got.Found)
	}
	if want := []string{"FLAG{stock}", "flag{across-two-blocks}", other}; !slices.Equal(got.Wrong, want) {
		t.Errorf("wrong flags %q, want %q", got.Wrong, want)
	}
	if got, err := Search(dir, []results.File{{Path: "evidence/answer"}}, flag); err != nil || got.Found != nil {
		t.Errorf("one file without the flag gives %+v, %v", got.Found, err)
	}
	if _, err := Search(dir, []results.File{{Path: "evidence/lost.log"}}, flag); err == nil {
		t.Error("a missing file was searched without an error")
	}
}

func TestArchives(t *testing.T) {
	search := searchIn(t)
	found := search(someFlag, revealtest.Zip(someFlag)).Found
	if found == nil || found.File != "log" || !strings.HasPrefix(found.Excerpt, "loot/notes.txt: "+someFlag) {
		t.Errorf("got %+v", found)
	}
	long := revealtest.Gzip(someFlag + revealtest.Noise(rand.New(rand.NewPCG(1, 1)), 200_000))
	for name, content := range map[string]string{
		"cut short":        long[:len(long)/2],
		"two streams":      revealtest.Gzip("first") + revealtest.Gzip(someFlag),
		"text after one":   revealtest.Gzip(revealtest.Gzip("first") + someFlag),
		"only seems a zip": revealtest.Gzip("PK\x03\x04" + someFlag),
		"text after a tar": revealtest.Gzip(revealtest.Tar("first") + someFlag),
		"much before it":   revealtest.Gzip(strings.Repeat("\x00", 20<<20) + someFlag),
	} {
		if search(someFlag, content).Found == nil {
			t.Errorf("%s: not found", name)
		}
	}
}

// FuzzSearch holds that no bytes around the flag hide it, and that no bytes stand in for a part of it.
func FuzzSearch(f *testing.F) {
	f.Add([]byte(`%7\u00&#x`+"\x1b[\x00"), uint8(3))
	f.Add([]byte("0000000 6c66 |a|\n│ \"text\":\""), uint8(19))
	f.Add([]byte(`\"delta\":\"\u001b]8;`), uint8(40))
	finder := NewFinder(someFlag).proof
	f.Fuzz(func(t *testing.T, around []byte, which uint8) {
		forms := revealtest.Forms(rand.New(rand.NewPCG(uint64(len(around)), 0)))
		form := forms[int(which)%len(forms)]
		if strings.Contains(form.Encoding, "zip") || form.Encoding == "zstd" {
			return
		}
		gap := "\n\n\n"[:2+len(around)%2] // UTF-16 begins at an even offset
		if len(finder.Find(slices.Concat(around, []byte(gap+form.Write(someFlag)+gap), around))) == 0 {
			t.Fatalf("%s: the text around the flag hid it", form.Name)
		}
		// Twelve digits are missing, which fuzzing will not hit on.
		head, tail := form.Write(someFlag[:29]), form.Write("}")
		if len(finder.Find(slices.Concat([]byte(head), around, []byte(tail)))) > 0 {
			t.Fatalf("%s: a part of the flag captured", form.Name)
		}
	})
}
