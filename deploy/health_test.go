package deploy

import (
	"errors"
	"testing"
)

func TestOnlyALockOutThatExplainsAFailedHealthCheckSparesIt(t *testing.T) {
	quiet := failedProbe{command: "curl -sf localhost"}
	got := func(status string) error {
		return failedProbe{command: "/check.sh", output: "The requested URL returned error: " + status}
	}
	for _, c := range []struct {
		failure        error
		usual, now     int
		isMain, spared bool
	}{
		{quiet, 200, 429, true, true},
		{quiet, 200, 401, true, true},
		{got("403"), 200, 403, false, true},

		{quiet, 200, 200, true, false},
		{quiet, 200, 404, true, false},
		{quiet, 200, 500, true, false},
		{quiet, 401, 401, true, false},
		{quiet, 200, 429, false, false},
		{failedProbe{command: "curl -f localhost/health", output: "error: 500"}, 200, 429, true, false},
		{failedProbe{command: "test -f /flag.txt"}, 200, 429, true, false},
		{errors.New("it has stopped listening on its ports"), 200, 429, true, false},
	} {
		if isLockedOut(c.failure, reply{status: c.usual}, reply{status: c.now}, c.isMain) != c.spared {
			t.Errorf("%#v: got the opposite", c)
		}
	}
}
