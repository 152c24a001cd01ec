package main

import (
	"context"
	"database/sql"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	_ "github.com/jackc/pgx/v5/stdlib"
	"github.com/redis/go-redis/v9"
	_ "modernc.org/sqlite"

	"github.com/gathuni/gathuni/adapters/redisstore"
	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/geo"
	"github.com/gathuni/gathuni/tripfsm/dispatch"
)

// This file stands for what a shop has already: connections, tables, ids and sample rows.

var home = geo.Point{Lat: 23.7937, Lng: 90.4043}

type shop struct {
	store    *sqlstore.Store
	kitchens geo.Store[uuid.UUID]
	couriers geo.Store[int64]
	leases   dispatch.Leases

	lastID  int64
	closers []func() error
}

func openShop(ctx context.Context, postgresURL, redisURL string) *shop {
	s := &shop{lastID: time.Now().UnixNano()} // so that each run has ids of its own
	driver, source, dialect := "pgx", postgresURL, sqlstore.Postgres
	if postgresURL == "" {
		dir := must(os.MkdirTemp("", "delivery"))
		s.closers = append(s.closers, func() error { return os.RemoveAll(dir) })
		driver, source, dialect = "sqlite", sqlstore.SQLiteDSN(filepath.Join(dir, "shop.db")), sqlstore.SQLite
	}
	db := must(sql.Open(driver, source))
	s.closers = append(s.closers, db.Close)
	s.store = must(sqlstore.New(db, dialect, nil))

	if redisURL == "" {
		s.kitchens = must(geo.NewIndex[uuid.UUID](nil)).Store()
		s.couriers = must(geo.NewIndex[int64](nil)).Store()
		s.leases = must(dispatch.NewMemoryLeases(nil))
	} else {
		client := redis.NewClient(must(redis.ParseURL(redisURL)))
		s.closers = append(s.closers, client.Close)
		shared := must(redisstore.New(client, &redisstore.Options{Prefix: fmt.Sprint("delivery", s.newID())}))
		expiring := &redisstore.GeoOptions{TTL: time.Minute}
		s.kitchens = must(redisstore.NewGeo[uuid.UUID](shared, "kitchens", expiring))
		s.couriers = must(redisstore.NewGeo[int64](shared, "couriers", expiring))
		s.leases = must(shared.Leases("couriers"))
	}

	must(db.ExecContext(ctx, `
		CREATE TABLE IF NOT EXISTS delivery_kitchens (id UUID PRIMARY KEY, status TEXT);
		CREATE TABLE IF NOT EXISTS delivery_couriers (id BIGINT PRIMARY KEY, vehicle TEXT);
		CREATE TABLE IF NOT EXISTS delivery_orders (id BIGINT PRIMARY KEY, state TEXT, fee BIGINT)`))
	for status, lat := range map[string]float64{"closed": 23.7950, "open": 23.8000} {
		id := uuid.New()
		must(db.ExecContext(ctx, `INSERT INTO delivery_kitchens VALUES ($1, $2)`, id, status))
		check(s.kitchens.Set(ctx, id, geo.Point{Lat: lat, Lng: home.Lng}, time.Now()))
	}
	for vehicle, lat := range map[string]float64{"bike": 23.8010, "car": 23.8100} {
		id := s.newID()
		must(db.ExecContext(ctx, `INSERT INTO delivery_couriers VALUES ($1, $2)`, id, vehicle))
		check(s.couriers.Set(ctx, id, geo.Point{Lat: lat, Lng: home.Lng}, time.Now()))
	}
	return s
}

func (s *shop) newID() int64 {
	s.lastID++
	return s.lastID
}

func (s *shop) close() {
	for _, closer := range slices.Backward(s.closers) {
		check(closer())
	}
}

// rowsWith reports, with one query, whether each id's row has the value in the column.
func rowsWith[ID comparable](ctx context.Context, db *sql.DB, table, column, value string, ids []ID) ([]bool, error) {
	args := []any{value}
	placeholders := make([]string, len(ids))
	place := map[ID]int{}
	for i, id := range ids {
		args = append(args, id)
		placeholders[i] = fmt.Sprint("$", len(args))
		place[id] = i
	}
	query := fmt.Sprintf(`SELECT id FROM %s WHERE %s = $1 AND id IN (%s)`, table, column, strings.Join(placeholders, ", "))
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	found := make([]bool, len(ids))
	for rows.Next() {
		var id ID
		if err := rows.Scan(&id); err != nil {
			return nil, err
		}
		found[place[id]] = true
	}
	return found, rows.Err()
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
