// Coupons issues a code that a customer can type, redeems it once, and gives the order a
// public id. It runs on a temporary SQLite file, or on Postgres with -postgres URL.
package main

import (
	"context"
	"database/sql"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/base62"
	"github.com/gathuni/gathuni/kgs"
)

// A real shop draws each secret from crypto/rand once, and keeps it out of its source.
var (
	couponSecret = []byte("secret of coupon")
	orderSecret  = []byte("secret of orders")
	unwanted     = regexp.MustCompile(`FREE|FAKE|DEAD`)
	opened       = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)
)

func main() {
	postgres := flag.String("postgres", "", "the `URL` of a Postgres database to use in place of SQLite")
	flag.Parse()
	run(context.Background(), os.Stdout, *postgres)
}

func run(ctx context.Context, out io.Writer, postgres string) {
	driver, source, dialect := "pgx", postgres, sqlstore.Postgres
	if postgres == "" {
		dir := must(os.MkdirTemp("", "coupons"))
		defer os.RemoveAll(dir)
		driver, source, dialect = "sqlite", sqlstore.SQLiteDSN(filepath.Join(dir, "shop.db")), sqlstore.SQLite
	}
	db := must(sql.Open(driver, source))
	defer db.Close()
	store := must(sqlstore.New(db, dialect, nil))
	must(db.ExecContext(ctx, `CREATE TABLE IF NOT EXISTS shop_coupons (code TEXT PRIMARY KEY, order_id BIGINT)`))

	// Ten readable characters give 141 trillion codes, so a guess is unlikely to hit one.
	counter := must(store.Ranges(ctx, "shop-coupons"))
	ranges := must(kgs.NewRanges(counter, couponSecret, &kgs.RangesOptions{Alphabet: kgs.Readable, Width: 10}))
	codes := must(kgs.New(ranges, &kgs.Options{Reject: unwanted.MatchString}))
	code := must(codes.Next(ctx))
	must(db.ExecContext(ctx, `INSERT INTO shop_coupons (code) VALUES ($1)`, code))
	printed := code[:5] + "-" + code[5:]
	fmt.Fprintln(out, "issued", printed)

	// Order ids count from the day the shop opened. The store refuses any other epoch.
	orderIDs := must(kgs.NewSnowflake(must(store.Nodes(ctx)), &kgs.SnowflakeOptions{Epoch: opened}))
	defer func() { _ = orderIDs.Release(ctx) }() // if this fails, the lease runs out by itself
	publicIDs := must(kgs.NewPermutation(orderSecret, 11))

	// The customer types the code wrongly, then in lower case, and then tries it again.
	for _, typed := range []string{"HELLO-W0RLD", strings.ToLower(printed), printed} {
		orderID := must(orderIDs.Next(ctx))
		if err := redeem(ctx, db, typed, orderID); err != nil {
			fmt.Fprintf(out, "%s is refused: %v\n", typed, err)
			continue
		}
		// The link shows neither when the order was made nor how many came before it.
		public := must(publicIDs.Code(uint64(orderID)))
		fmt.Fprintf(out, "%s is redeemed at /orders/%s\n", typed, public)
		found := int64(must(publicIDs.Number(public)))
		fmt.Fprintf(out, "/orders/%s is order %d, made at %s\n", public, found, orderIDs.IDTime(found).Format(time.RFC3339))
	}

	// A row with a random UUID has nothing to hide, and only needs a shorter form.
	short := base62.Encode128(uuid.New())
	fmt.Fprintf(out, "/customers/%s is customer %s\n", short, uuid.UUID(must(base62.Decode128(short))))
}

// redeem spends a coupon on an order. One statement checks and writes, so two orders cannot share it.
func redeem(ctx context.Context, db *sql.DB, typed string, orderID int64) error {
	code, err := kgs.Readable.Normalize(typed)
	if err != nil {
		return err
	}
	err = db.QueryRowContext(ctx, `UPDATE shop_coupons SET order_id = $1 WHERE code = $2 AND order_id IS NULL
		RETURNING code`, orderID, code).Scan(&code)
	if errors.Is(err, sql.ErrNoRows) {
		return errors.New("no such coupon, or it is already used")
	}
	return err
}

// must keeps the program short. A service would return the error.
func must[T any](value T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return value
}
