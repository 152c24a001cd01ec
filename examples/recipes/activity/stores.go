package main

import (
	"database/sql"
	"errors"
	"log"
	"os"
	"path/filepath"

	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/counter"
	"github.com/gathuni/gathuni/timeline"
)

// openSQL opens Postgres, or without a URL a temporary SQLite file.
func openSQL(url string) (store *sqlstore.Store, closeStore func()) {
	if url != "" {
		db := must(sql.Open("pgx", url))
		return must(sqlstore.New(db, sqlstore.Postgres, nil)), func() { check(db.Close()) }
	}
	dir := must(os.MkdirTemp("", "activity"))
	db := must(sql.Open("sqlite", sqlstore.SQLiteDSN(filepath.Join(dir, "app.db"))))
	return must(sqlstore.New(db, sqlstore.SQLite, nil)), func() { check(errors.Join(db.Close(), os.RemoveAll(dir))) }
}

// openCache puts the timelines and the counter's shards on Redis, or without a URL in memory.
func openCache(url, prefix string) (cache timeline.Cache, shards counter.Store, closeCache func()) {
	if url == "" {
		return must(timeline.NewMemoryCache(nil)), must(counter.NewMemoryStore(nil)), func() {}
	}
	client := redis.NewClient(must(redis.ParseURL(url)))
	store := must(redisstore.New(client, &redisstore.Options{Prefix: prefix}))
	return must(store.Timelines(nil)), must(store.Counters("votes", nil)), func() { check(client.Close()) }
}

// check and must keep the program short. A service would return the error.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}
