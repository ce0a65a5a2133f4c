package artex

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"flagrant/internal/textfile"
)

const (
	// username is the server's only account.
	username      = "ARTEX"
	minKeySize    = 32
	tokenLifetime = 24 * time.Hour
)

// Credentials are tried in the order of their fields, until one is accepted.
type Credentials struct {
	Token string
	// KeyFile is the path of the server's jwt.key, from which tokens are minted.
	KeyFile  string
	Password string
}

// CredentialsFromEnv reads ARTEX_TOKEN, ARTEX_JWT_KEY and ARTEX_PASSWORD.
func CredentialsFromEnv() Credentials {
	return Credentials{
		Token:    strings.TrimPrefix(strings.TrimSpace(os.Getenv("ARTEX_TOKEN")), "Bearer "),
		KeyFile:  strings.TrimSpace(os.Getenv("ARTEX_JWT_KEY")),
		Password: strings.TrimRight(os.Getenv("ARTEX_PASSWORD"), "\r\n"),
	}
}

// Set reports whether there is any credential to try.
func (c Credentials) Set() bool { return c != Credentials{} }

func (c *client) token() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.tokens) == 0 {
		return ""
	}
	return c.tokens[len(c.tokens)-1]
}

func (c *client) secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	secrets := append([]string{c.credentials.Token, c.credentials.Password}, c.tokens...)
	return slices.DeleteFunc(secrets, func(secret string) bool { return secret == "" })
}

// signIn replaces the stale token, unless another scan has done so meanwhile.
func (c *client) signIn(ctx context.Context, stale string) error {
	c.signingIn.Lock()
	defer c.signingIn.Unlock()
	if c.token() != stale {
		return nil
	}
	ways := []struct {
		variable, value, remedy string
		token                   func() (string, error)
	}{
		{"ARTEX_TOKEN", c.credentials.Token, "tokens last 7 days: get a new one",
			func() (string, error) { return c.credentials.Token, nil }},
		{"ARTEX_JWT_KEY", c.credentials.KeyFile,
			"check the key, or set ARTEX_PASSWORD, since newer servers refuse minted tokens",
			func() (string, error) { return mint(c.credentials.KeyFile) }},
		{"ARTEX_PASSWORD", c.credentials.Password, "check that it is the password set in ARTEX's web interface",
			func() (string, error) { return c.login(ctx) }},
	}
	var failures []error
	for _, way := range ways {
		if way.value == "" {
			continue
		}
		token, err := way.token()
		if err == nil {
			err = c.send(ctx, token, http.MethodGet, "/api/tasks", nil, nil)
		}
		switch statusOf(err) {
		case http.StatusUnauthorized, http.StatusForbidden:
			err = fmt.Errorf("%w; %s", err, way.remedy)
		}
		if err == nil {
			c.mu.Lock()
			c.tokens = append(c.tokens, token)
			c.mu.Unlock()
			return nil
		}
		failures = append(failures, fmt.Errorf("sign in to ARTEX with %s: %w", way.variable, err))
	}
	return errors.Join(failures...)
}

func (c *client) login(ctx context.Context) (string, error) {
	var reply struct{ Token string }
	body := map[string]string{"username": username, "password": c.credentials.Password}
	err := c.send(ctx, "", http.MethodPost, "/api/auth/login", body, &reply)
	return reply.Token, err
}

func mint(keyFile string) (string, error) {
	key, err := textfile.Read(keyFile)
	if err != nil {
		// The error would repeat the variable's value, which may be the key itself.
		return "", errNoKeyFile
	}
	key = bytes.TrimSpace(key)
	if len(key) < minKeySize {
		return "", errNoKeyFile
	}
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodHS256, jwt.RegisteredClaims{
		Subject: username, IssuedAt: jwt.NewNumericDate(now), ExpiresAt: jwt.NewNumericDate(now.Add(tokenLifetime)),
	}).SignedString(key)
}

var errNoKeyFile = errors.New("it is not the path of a readable file with a key of 32 bytes or more: " +
	"name the jwt.key beside ARTEX's executable")
