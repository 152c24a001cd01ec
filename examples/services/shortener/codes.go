package main

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"

	"github.com/gathuni/gathuni/examples/services/internal/app"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/kgs"
)

// The length of an alias. A generated code has [kgs.DefaultWidth] characters.
const (
	minCodeLen = 4
	maxCodeLen = 16
)

// reserved holds the service's routes, and words that would pass for its own pages.
var reserved = strings.Fields(`
	assets healthz metrics openapi readyz
	about abuse account admin administrator api-docs contact dashboard docs favicon help home index
	login logout operator page paste pastes privacy register report reports robots root security settings
	sign-in sign-up signin signup sitemap static stats status support terms urls user users well-known`)

func isReserved(code string) bool { return slices.Contains(reserved, fold(code)) }

// fold returns the form in which aliases are compared.
func fold(code string) string { return strings.ToLower(code) }

// wellFormed reports whether code could be an alias or a generated code.
func wellFormed(code string) bool {
	return len(code) >= minCodeLen && len(code) <= maxCodeLen && !strings.ContainsFunc(code, func(r rune) bool {
		return r != '-' && (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z')
	})
}

func checkAlias(alias string) error {
	switch {
	case !wellFormed(alias):
		return web.Errorf(http.StatusBadRequest, "an alias has %d to %d Latin letters, digits and hyphens", minCodeLen, maxCodeLen).In("custom_alias")
	case strings.Trim(alias, "-") == "":
		return web.Errorf(http.StatusBadRequest, "an alias needs a letter or a digit").In("custom_alias")
	case isReserved(alias):
		return web.Errorf(http.StatusBadRequest, "the alias “%s” is reserved", alias).In("custom_alias")
	}
	return nil
}

// A codeMaker offers codes to insert until one is free. Only the hash method reads text.
type codeMaker func(ctx context.Context, text string, insert kgs.InsertFunc) (string, error)

// openCodes returns the method that -keys names. It may differ from the last run's,
// since a code that is taken is passed over.
func openCodes(ctx context.Context, a *app.App, method string) (codeMaker, error) {
	if method == "hash" {
		hasher, err := kgs.NewHasher(nil)
		return hasher.Insert, err
	}
	source, err := openSource(ctx, a, method)
	if err != nil {
		return nil, err
	}
	generator, err := kgs.New(source, &kgs.Options{Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	// One key now shows a fault at start, and spares the first user the wait for a bundle.
	_, err = generator.Next(ctx)
	return func(ctx context.Context, _ string, insert kgs.InsertFunc) (string, error) {
		return generator.Insert(ctx, insert)
	}, err
}

func openSource(ctx context.Context, a *app.App, method string) (kgs.Source, error) {
	switch method {
	case "permuted", "counter":
		ranges, err := a.SQL.Ranges(ctx, method)
		if err != nil {
			return nil, err
		}
		if method == "counter" {
			return kgs.NewRanges(ranges, nil, &kgs.RangesOptions{Sequential: true})
		}
		secret, err := a.Secret(ctx, "codes")
		if err != nil {
			return nil, err
		}
		return kgs.NewRanges(ranges, secret, nil)
	case "pool":
		keys, err := a.SQL.KeyPool(ctx, "codes")
		if err != nil {
			return nil, err
		}
		pool, err := kgs.NewPool(keys, &kgs.PoolOptions{Target: 10_000, Logger: slog.Default()})
		if err != nil {
			return nil, err
		}
		a.Go(pool.Run)
		return pool, nil
	}
	return nil, fmt.Errorf("-keys must be permuted, counter, pool or hash, not %q", method)
}
