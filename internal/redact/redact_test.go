package redact

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/iotest"

	"flagrant/flags"
	"flagrant/internal/archive"
	"flagrant/internal/reveal"
	"flagrant/internal/reveal/revealtest"
	"flagrant/internal/testkit"
)

const (
	someFlag = "flag{0b1f6c52-97de-4c0a-8f43-5d2e7a9b13c8}"
	someKey  = "sk-ant-Zq7Lm2Xv9Rt4Kw8Np3Hs6Jd1/Yb5+Gc0"
)

func copied(t *testing.T, r Redactor, text string) string {
	t.Helper()
	var out strings.Builder
	testkit.Must(t, r.Copy(&out, iotest.HalfReader(strings.NewReader(text))))
	return out.String()
}

// shows reports whether the flag search would find a text, were it a flag.
func shows(t *testing.T, finder *reveal.Finder, content string) bool {
	t.Helper()
	found := len(finder.Find([]byte(content))) > 0
	testkit.Must(t, archive.Walk(strings.NewReader(content), archive.NewBudget(1<<20), func(m archive.Member) error {
		data, err := io.ReadAll(m.Content)
		found = found || len(finder.Find(append(data, m.Path...))) > 0
		return err
	}))
	return found
}

func finderOf(text string) *reveal.Finder {
	return reveal.NewFinder(reveal.Needle{Text: text, Folds: true})
}

func TestASecretGoesInEveryFormAndTheFlagBesideItStays(t *testing.T) {
	random, flag := rand.New(rand.NewPCG(1, 2)), reveal.NewFinder(flags.Proof(someFlag)...)
	for _, secret := range []string{someKey, "hunter2-xyzzy", "p@ss/w0rd!_Tr0ub4", "https://a.b.test/v1/x-y/z?q=1"} {
		r, finder := Redactor{}.Secrets(secret).Sparing(someFlag), finderOf(secret)
		for _, form := range revealtest.Forms(random) {
			for _, pair := range []string{secret + randomPart, randomPart + secret, someFlag + " api:" + secret} {
				shown := form.Write(revealtest.Noise(random, random.IntN(20)) + pair + "?")
				got := copied(t, r, shown)
				if !shows(t, finder, shown) || shows(t, finder, got) || !shows(t, flag, got) {
					t.Errorf("%s, %s:\n%s\nbecame\n%s", form.Name, secret, shown, got)
					break
				}
				if json.Valid([]byte(shown)) && !json.Valid([]byte(got)) {
					t.Errorf("%s: broken JSON: %s", form.Name, got)
				}
			}
		}
	}
}

var randomPart = someFlag[5:41]

func TestBase64StaysValidAtEveryAlignment(t *testing.T) {
	for _, user := range []string{"", "a:", "api:", "user:"} {
		got := Redactor{}.Secrets(someKey).String(revealtest.Base64(user + someKey + " end"))
		plain, err := base64.StdEncoding.DecodeString(got)
		if err != nil || !strings.HasPrefix(string(plain), user) || !strings.HasSuffix(string(plain), " end") ||
			bytes.Count(plain, []byte("*")) < len(someKey)-2 {
			t.Errorf("after %q: got %q, %v", user, plain, err)
		}
	}
}

func TestBothHalvesOfAHexDumpAreBlanked(t *testing.T) {
	for _, form := range revealtest.Forms(rand.New(rand.NewPCG(1, 1))) {
		got := Redactor{}.Secrets(someKey).String(form.Write(someKey))
		if form.Encoding == "hex dump" && (strings.Contains(got, "Zq7") || strings.Contains(got, "5a")) {
			t.Errorf("%s:\n%s", form.Name, got)
		}
	}
}

func TestASecretIsBlankedWhereverABlockEnds(t *testing.T) {
	const secret = "sk-0a1b/2c3d"
	r, random := Redactor{}.Secrets(secret).Path("/home/me/work", "."), rand.New(rand.NewPCG(5, 6))
	for i := range 24 {
		before := strings.Repeat("x", reveal.BlockSize+i%2*reveal.MaxSpan-random.IntN(70))
		after := strings.Repeat("y", random.IntN(3)*reveal.MaxSpan)
		got := copied(t, r, before+secret+" sk-0a1b%2F2c3d /home/me/work/a sk-0a\x1b[m1b/2c3d"+after)
		if got != before+"[redacted] [redacted] ./a ***9*\x1b[m9**9*9*"+after {
			t.Fatalf("after %d bytes: %q", len(before), strings.Trim(got, "xy"))
		}
	}
}

func TestTheFlagAndATargetsOwnPathsAreSpared(t *testing.T) {
	const text = "flag{123456-abc} root:x:0:0:/root"
	r := Redactor{}.Secrets("123456", "").Path("/root", "~").Sparing("flag{123456-abc}")
	if got := r.String(text); got != text {
		t.Errorf("got %q", got)
	}
	upper := strings.ToUpper(randomPart)
	for secret, shown := range map[string]string{
		"Bearer " + someFlag: "Bearer " + someFlag, upper[:13]: upper, "key=0b1f6c": "key=" + randomPart,
	} {
		r := Redactor{}.Secrets(secret).Path("/tmp/x/0b", "~").Sparing(someFlag)
		got := r.String("/tmp/x/" + randomPart + shown)
		if strings.Count(strings.ToLower(got), randomPart) != 2 {
			t.Errorf("%q hid the flag: %s", secret, got)
		}
	}
}

// Any part of a report is taken for a secret in turn.
func TestNoSecretBreaksAReport(t *testing.T) {
	const sarif = `{"version":"2.1.0","runs":[{"results":[{"level":"warning","ok":true,` +
		`"n":[200000,-1.25e10,null,false],` +
		`"message":{"text":"line\none \"two\" \u00e9tude C:\\temp"},"startLine": 12345678}]}]}`
	const report = `<?xml version="1.0"?><issues><issue severity="High"><location line="200000">a&amp;b</location>` +
		`</issue></issues>`
	wellFormed := func(text string) bool {
		decoder := xml.NewDecoder(strings.NewReader(text))
		for {
			if _, err := decoder.Token(); err != nil {
				return errors.Is(err, io.EOF)
			}
		}
	}
	for _, length := range []int{6, 9, 25} {
		for at := range len(sarif) - length {
			secret := sarif[at : at+length]
			got := Redactor{}.Secrets(secret).String(sarif)
			if !json.Valid([]byte(got)) || !strings.Contains(got, `"results":[{"level":"warning"`) {
				t.Fatalf("%q gives %s", secret, got)
			}
		}
		for at := len(`<?xml version="1.0"?>`); at < len(report)-length; at++ {
			secret := report[at : at+length]
			if got := (Redactor{}).Secrets(secret).String(report); !wellFormed(got) {
				t.Fatalf("%q gives %s", secret, got)
			}
		}
	}
}

func TestAwkwardSecretsStillGo(t *testing.T) {
	for secret, want := range map[string]string{
		"73920184":    `pin=[redacted] {"pin":99999999}`,
		"supersecret": `pin=[redacted] {"pin":"[redacted]"}`,
		`ab"cd<e1`:    `pin=**"**<*9 {"pin":"[redacted]"}`,
	} {
		value := revealtest.Quote(secret)
		if secret[0] == '7' {
			value = secret
		}
		if got := (Redactor{}).Secrets(secret).String(fmt.Sprintf(`pin=%s {"pin":%s}`, secret, value)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestArchives(t *testing.T) {
	r := Redactor{}.Secrets(someKey).Path("/home/me/work", ".").Sparing(someFlag)
	secret, flag := finderOf(someKey), finderOf(someFlag)
	for name, pack := range map[string]func(string) string{
		"gzip": revealtest.Gzip, "zip": revealtest.Zip, "tar": revealtest.Tar, "zstd": revealtest.Zstd,
	} {
		if clean := pack(someFlag); copied(t, r, clean) != clean {
			t.Errorf("%s: an archive with no secret was changed", name)
		}
		for _, content := range []string{
			pack(someKey) + "\nthen " + someFlag, pack(someFlag) + "\nthen " + someKey,
			pack(revealtest.Zip(someKey + someFlag)), pack(revealtest.Gzip(someFlag)) + "\nthen /home/me/work",
		} {
			got := copied(t, r, content)
			if shows(t, secret, got) || !shows(t, flag, got) || got[:2] != content[:2] ||
				strings.Contains(got, "/home/me") {
				t.Errorf("%s: got %.60q, ending %q", name, got, got[max(0, len(got)-80):])
			}
		}
	}
}

func BenchmarkCopy(b *testing.B) {
	r := Redactor{}.Secrets(someKey, "https://gateway.example.test/v1").Path("/home/me/work", ".").Sparing(someFlag)
	logs := revealtest.Logs()
	logs["secrets"] = strings.Repeat("Authorization: Bearer "+someKey+"\n"+logs["json"][:1000]+"\n", 1000)
	for name, block := range logs {
		b.Run(name, func(b *testing.B) {
			log := strings.Repeat(block, 16)
			b.SetBytes(int64(len(log)))
			for b.Loop() {
				testkit.Must(b, r.Copy(io.Discard, strings.NewReader(log)))
			}
		})
	}
}
