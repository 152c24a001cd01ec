// Package accounts signs users up and recognises their bearer tokens.
package accounts

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"database/sql"
	"embed"
	"encoding/base32"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"strconv"
	"strings"

	"github.com/maypok86/otter/v2"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/kgs"
)

//go:embed schema
var schema embed.FS

// An Account is a user. It never changes, so it can be cached for good.
type Account struct {
	ID   int64
	Name string
	Role string
}

// A Signup asks for an account.
type Signup struct {
	Name, Role string
	// Unique refuses a name that is taken in any letter case, and lets
	// [Accounts.ByName] find it.
	Unique bool
	// Key, if not empty, is the request's Idempotency-Key. The same key, name and role
	// get the same credentials again, so the key must be as secret as a token.
	Key string
	// Also, if not nil, writes the service's own rows in the same transaction.
	Also func(tx *sql.Tx, id int64) error
}

// Credentials is the answer to a sign-up. Only a hash of the token is kept.
type Credentials struct {
	UserID int64  `json:"user_id,string"`
	Token  string `json:"token"`
}

// Accounts is the table "accounts". A service may join on its id and name.
type Accounts struct {
	store   *sqlstore.Store
	ids     *kgs.Snowflake
	byToken *otter.Cache[[sha256.Size]byte, Account]
}

// Open creates the table if need be.
func Open(ctx context.Context, store *sqlstore.Store, ids *kgs.Snowflake) (*Accounts, error) {
	files, _ := fs.Sub(schema, "schema")
	cache := otter.Must(&otter.Options[[sha256.Size]byte, Account]{MaximumSize: 500_000})
	return &Accounts{store, ids, cache}, store.Migrate(ctx, files, "accounts")
}

// joiners maps the old spellings of khanda ta and the Malayalam chillus to their
// letters, and drops every other joiner.
var joiners = strings.NewReplacer("ত্\u200d", "ৎ", "ണ്\u200d", "ൺ", "ന്\u200d", "ൻ", "ര്\u200d", "ർ", "ല്\u200d", "ൽ", "ള്\u200d", "ൾ", "ക്\u200d", "ൿ", "\u200c", "", "\u200d", "")

// Login returns the form in which unique names are compared.
func Login(name string) string { return cases.Fold().String(norm.NFKC.String(joiners.Replace(name))) }

// The limits of [Signup.Key]. The shortest holds 128 random bits in base 62 or 64.
const minKeyChars, maxKeyChars = 22, 255

// token returns a random token, or the one that follows from the key. A resent sign-up
// can so be given its token again, though only the hash was kept.
func (s Signup) token() (string, error) {
	if s.Key == "" {
		return rand.Text(), nil
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "sign-up %+q %+q %+q", s.Key, Login(s.Name), s.Role))
	return base32.StdEncoding.EncodeToString(sum[:20]), web.CheckText("Idempotency-Key", s.Key, minKeyChars, maxKeyChars)
}

// Create makes an account, or returns a 409 if its name is taken.
func (a *Accounts) Create(ctx context.Context, s Signup) (Credentials, error) {
	token, err := s.token()
	if err != nil {
		return Credentials{}, err
	}
	id, err := a.ids.Next(ctx)
	if err != nil {
		return Credentials{}, err
	}
	hash := fmt.Sprintf("%x", sha256.Sum256([]byte(token)))
	taken := web.Errorf(http.StatusConflict, "“%s” is taken", s.Name)
	err = a.store.Tx(ctx, func(tx *sql.Tx) error {
		err := tx.QueryRowContext(ctx, `
			INSERT INTO accounts (id, name, login, role, token_hash) VALUES ($1, $2, $3, $4, $5)
			ON CONFLICT DO NOTHING RETURNING id`,
			id, s.Name, sql.NullString{String: Login(s.Name), Valid: s.Unique}, s.Role, hash).Scan(&id)
		if errors.Is(err, sql.ErrNoRows) {
			return taken
		}
		if err != nil || s.Also == nil {
			return err
		}
		return s.Also(tx, id)
	})
	if !errors.Is(err, taken) {
		return Credentials{id, token}, err
	}
	first, err := a.find(ctx, "token_hash", hash, taken)
	if err != nil {
		return Credentials{}, err
	}
	return Credentials{first.ID, token}, a.store.Sync(ctx) // the first request may have failed while waiting for a standby
}

// ByName returns the account with a unique name, or a 404.
func (a *Accounts) ByName(ctx context.Context, name string) (Account, error) {
	missing := web.Errorf(http.StatusNotFound, "nobody is called “%.80s”", name)
	if web.CheckText("name", name, 1, 1000) != nil {
		return Account{}, missing
	}
	return a.find(ctx, "login", Login(name), missing)
}

// Empty reports whether nobody has signed up.
func (a *Accounts) Empty(ctx context.Context) (empty bool, err error) {
	err = a.store.DB().QueryRowContext(ctx, `SELECT NOT EXISTS (SELECT 1 FROM accounts)`).Scan(&empty)
	return empty, err
}

func (a *Accounts) find(ctx context.Context, column, value string, missing error) (account Account, err error) {
	ctx, cancel := context.WithTimeout(ctx, web.Timeout)
	defer cancel()
	err = a.store.QueryRowContext(ctx, `SELECT id, name, role FROM accounts WHERE `+column+` = $1`, value).
		Scan(&account.ID, &account.Name, &account.Role)
	if errors.Is(err, sql.ErrNoRows) {
		err = missing
	}
	return account, err
}

var (
	errNoToken  = web.Errorf(http.StatusUnauthorized, "send your token as Authorization: Bearer TOKEN")
	errBadToken = web.Errorf(http.StatusUnauthorized, "this service does not know that token")
)

// Token returns the request's bearer token, or "".
func Token(r *http.Request) string {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(token)
	}
	return ""
}

// Authenticate returns the account of the request's token, or a 401.
func (a *Accounts) Authenticate(r *http.Request) (Account, error) {
	token := Token(r)
	if token == "" {
		return Account{}, errNoToken
	}
	hash := sha256.Sum256([]byte(token))
	if account, ok := a.byToken.GetIfPresent(hash); ok {
		return account, nil
	}
	account, err := a.find(r.Context(), "token_hash", hex.EncodeToString(hash[:]), errBadToken)
	if err == nil {
		a.byToken.Set(hash, account)
	}
	return account, err
}

type contextKey struct{}

// Require is middleware that lets only signed-in users through, for [From] to name.
func (a *Accounts) Require(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		account, err := a.Authenticate(r)
		if err != nil {
			web.Fail(w, r, err)
			return
		}
		next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), contextKey{}, account)))
	})
}

// From returns the user of a request that passed [Accounts.Require].
func From(r *http.Request) Account {
	account, _ := r.Context().Value(contextKey{}).(Account)
	return account
}

// Key is a [ratelimit.KeyFunc] that names the user, after [Accounts.Require].
func Key(r *http.Request) (string, error) { return strconv.FormatInt(From(r).ID, 10), nil }
