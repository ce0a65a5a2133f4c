package artex_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"flagrant/internal/scanner/artex"
	"flagrant/internal/scanner/artex/artextest"
	"flagrant/internal/testkit"
)

func TestCredentials(t *testing.T) {
	upstream, fork := artextest.Start(t, artextest.Options{}), artextest.Start(t, artextest.Options{Fork: true})
	keys := testkit.Files{"right": "\ufeff" + artextest.Key + "\r\n", "wrong": strings.Repeat("x", 32)}.Dir(t)
	right, wrong := filepath.Join(keys, "right"), filepath.Join(keys, "wrong")
	for _, c := range []struct {
		server      *artextest.Server
		credentials artex.Credentials
		// refusal is empty when they are accepted.
		refusal string
	}{
		{fork, artex.Credentials{Token: fork.Token()}, ""},
		{upstream, artex.Credentials{KeyFile: right}, ""},
		{fork, artex.Credentials{KeyFile: right, Password: artextest.Password}, ""},
		{fork, artex.Credentials{KeyFile: right}, "set ARTEX_PASSWORD"},
		{upstream, artex.Credentials{KeyFile: wrong}, "check the key"},
		{upstream, artex.Credentials{KeyFile: artextest.Key}, "not the path"},
		{upstream, artex.Credentials{Token: "expired"}, "get a new one"},
		{upstream, artex.Credentials{Password: "guess"}, "ARTEX_PASSWORD"},
	} {
		settings := config(c.server)
		settings.Credentials = c.credentials
		s, err := artex.New(settings)
		testkit.Must(t, err)
		profile, err := s.Preflight(t.Context())
		said := fmt.Sprint(err)
		if (err == nil) != (c.refusal == "") || !strings.Contains(said, c.refusal) ||
			strings.Contains(said, artextest.Key) {
			t.Errorf("%+v: got %v", c.credentials, err)
		}
		if err == nil &&
			!slices.ContainsFunc(profile.Secrets, func(s string) bool { return strings.HasPrefix(s, "eyJ") }) {
			t.Errorf("%+v: the token is not among the secrets", c.credentials)
		}
	}
}

func TestModels(t *testing.T) {
	for _, c := range []struct {
		profiles []int64
		bound    bool
		want     string
	}{
		{nil, false, "[default-model] <nil>"},
		{[]int64{3, 2}, true, "[third-model second-model bound-model] <nil>"},
		{[]int64{4}, true, "[bound-model] <nil>"},
		{[]int64{9}, false, "no LLM profile 9: choose --llm-profiles from [1 (default-model), "},
	} {
		settings := config(artextest.Start(t, artextest.Options{Reporter: c.bound}))
		settings.Profiles = c.profiles
		s, err := artex.New(settings)
		testkit.Must(t, err)
		profile, err := s.Preflight(t.Context())
		if got := fmt.Sprint(profile.Stamp.Models, " ", err); !strings.Contains(got, c.want) {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}
