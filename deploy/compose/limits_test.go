package compose

import (
	"fmt"
	"strings"
	"testing"

	"flagrant/internal/testkit"
)

// numbered repeats a format, with the numbers from 1 to n and then each one's predecessor.
func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1, i)
	}
	return text.String()
}

func TestCostlyProjectsGetAShortError(t *testing.T) {
	merges := "x-0: &a0 {k: v}\n" + numbered("x-%[1]d: &a%[1]d {<<: [*a%[2]d, *a%[2]d, *a%[2]d]}\n", 30)
	aliased := "x-a: &a " + strings.Repeat("x", 100_000) + "\nx-b: [" + strings.Repeat("*a,", 40_000) + "]"
	doubling := "A=x\n" + strings.Repeat("A=$A$A\n", 60)
	long := "A=" + strings.Repeat("x", 100_000)
	labels := "    labels:\n" + numbered("      k%[1]d: v\n", 4000)
	diamonds, ladder := testkit.Files{"30.yaml": ""}, web+"  a0: {image: a}\n  b0: {image: a}\n"
	for i := range 30 {
		diamonds[fmt.Sprint(i, ".yaml")] = fmt.Sprintf("include: [%d.yaml, %[1]d.yaml]", i+1)
	}
	for _, side := range []string{"a", "b"} {
		ladder += numbered("  "+side+"%[1]d: {image: a, depends_on: [a%[2]d, b%[2]d]}\n", 40)
	}
	const include, extend = "include: [sub/c.yaml]\n", "    extends: {file: sub/c.yaml, service: base}\n"
	for name, c := range map[string]struct {
		compose string
		more    testkit.Files
		want    string
	}{
		"merge keys":          {web + merges, nil, "5000 values"},
		"included merge keys": {web + include, testkit.Files{"sub/c.yaml": merges}, "c.yaml: is over the limit"},
		"extended merge keys": {web + extend, testkit.Files{"sub/c.yaml": merges}, "c.yaml: is over the limit"},
		"a long alias":        {web + aliased, nil, "2 MiB"},
		"many keys":           {web + numbered("x-%[1]d: v\n", 500_000), nil, "punctuation marks"},
		"deep nesting":        {web + "x-a: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), nil, "nested"},
		"many mistakes":       {web + numbered("x-%[1]d: ${A:?}\n", 1000), nil, "--env NAME=VALUE"},
		"repeated includes":   {web + "include: [0.yaml]", diamonds, "100 files"},
		"many extends":        {web + labels + numbered("  s%[1]d: {extends: web}\n", 150), nil, "20000 values"},
		"many documents":      {web + labels + strings.Repeat("---\nx-a: b\n", 200), nil, "20000 values"},
		"many services":       {web + numbered("  s%[1]d: {image: a}\n", 2000), nil, "200 services"},
		"many resets":         {web + numbered("x-%[1]d: !reset v\n", 2000), nil, "!reset"},
		"dependencies":        {ladder, nil, "chains"},
		"a port range":        {web + "    expose: [1-$LAST]", testkit.Files{".env": "LAST=65535"}, "2000 ports"},
		".env":                {web, testkit.Files{".env": doubling}, ".env, the project is over"},
		"env_file":            {web + "    env_file: e", testkit.Files{"e": doubling}, "e, the project is over"},
		"an included .env":    {web + include, testkit.Files{"sub/c.yaml": "", "sub/.env": doubling}, ".env, the project"},
		"a long variable":     {web + "    user: " + strings.Repeat("$A", 10_000), testkit.Files{".env": long}, "2 MiB"},
		"many defaults":       {web + "    user: " + strings.Repeat("${A:-x}", 10_000), nil, "2 MiB"},
		"an inherited variable": {
			web + numbered("  s%[1]d: {image: a, environment: [A]}\n", 150), testkit.Files{".env": long}, "2 MiB",
		},
	} {
		_, err := input{compose: c.compose, more: c.more}.load(t)
		if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 2500 {
			t.Errorf("%s: want %q, got %.400v", name, c.want, err)
		}
	}
}

func TestALargeProjectIsWithinTheLimits(t *testing.T) {
	in := input{
		compose: "x-usual: &usual\n  image: app\n  env_file: .env\n  environment:\n" +
			numbered("    K%[1]d: ${V%[1]d:-x}\n", 30) +
			web + "  s0: {image: app, expose: [21000-21100]}\n" +
			numbered("  s%[1]d: {<<: *usual, depends_on: [web, s%[2]d]}\n", 50),
		more: testkit.Files{".env": numbered("V%[1]d=value\n", 50)},
	}
	if got := len(in.plan(t).Services); got != 52 {
		t.Errorf("got %d services", got)
	}
}

func TestAnEnvFileBesideAnExtendedFileIsNotUsed(t *testing.T) {
	in := input{
		compose: web + "    extends: {file: sub/c.yaml, service: base}\n",
		more:    testkit.Files{"sub/c.yaml": "services: {base: {user: app}}", "sub/.env": "A=${UNSET:?}"},
	}
	if _, err := in.load(t); err != nil {
		t.Error(err)
	}
}
