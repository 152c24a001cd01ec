package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/pagination"
)

const (
	defaultPage = 20
	maxPage     = 100
)

type payment struct {
	TripID    int64     `json:"trip_id,string"`
	Amount    int64     `json:"amount"`
	Currency  string    `json:"currency"`
	CreatedAt time.Time `json:"created_at"`
}

// A moment places a row in a user's list.
type moment struct{ Micros, Trip, Version int64 }

// A listing pages through one user's rows of a table, newest first.
type listing[T any] struct {
	db    *sqlstore.Store
	pager *pagination.Pager[T, moment]
	order *pagination.Order[moment]
	scan  func(sqlrows.Row) (T, error)
}

func (s *service) openLists(ctx context.Context) error {
	secret, err := s.app.Secret(ctx, "cursors")
	if err != nil {
		return err
	}
	columns := []pagination.Column[moment]{
		{Name: "created_us", Desc: true, Value: func(m moment) any { return m.Micros }},
		{Name: "trip_id", Desc: true, Value: func(m moment) any { return m.Trip }},
		{Name: "version", Desc: true, Value: func(m moment) any { return m.Version }},
	}
	s.inbox, err = newListing(s.app.SQL, secret, columns,
		func(n notification) moment { return moment{n.CreatedAt.UnixMicro(), n.TripID, n.version} },
		func(rows sqlrows.Row) (n notification, err error) {
			var micros int64
			err = rows.Scan(&n.TripID, &n.version, &n.Text, &micros)
			n.CreatedAt = time.UnixMicro(micros).UTC()
			return n, err
		})
	if err != nil {
		return err
	}
	s.ledger, err = newListing(s.app.SQL, secret, columns[:2],
		func(p payment) moment { return moment{Micros: p.CreatedAt.UnixMicro(), Trip: p.TripID} },
		func(rows sqlrows.Row) (p payment, err error) {
			var micros int64
			err = rows.Scan(&p.TripID, &p.Amount, &micros)
			p.Currency, p.CreatedAt = currency, time.UnixMicro(micros).UTC()
			return p, err
		})
	return err
}

func newListing[T any](db *sqlstore.Store, secret []byte, columns []pagination.Column[moment], key func(T) moment, scan func(sqlrows.Row) (T, error)) (*listing[T], error) {
	pager, errPager := pagination.New(secret, key, &pagination.Options{MaxLimit: maxPage})
	order, errOrder := pagination.NewOrder(pagination.Dollar, columns...)
	return &listing[T]{db, pager, order, scan}, errors.Join(errPager, errOrder)
}

// page runs a query whose $1 is the user, for the page that r asks for.
func (l *listing[T]) page(r *http.Request, query string) (pagination.Page[T], error) {
	limit, err := web.QueryInt(r, "limit", defaultPage, 1, maxPage)
	if err != nil {
		return pagination.Page[T]{}, err
	}
	user := accounts.From(r).ID
	request := pagination.Request{Query: fmt.Sprint(r.Pattern, " ", user), Cursor: r.URL.Query().Get("cursor"), Limit: limit}
	page, err := l.pager.Page(r.Context(), request, func(ctx context.Context, seek pagination.Seek[moment]) ([]T, error) {
		clause, err := l.order.SQL(seek, user)
		if err != nil {
			return nil, err
		}
		return sqlrows.QueryAll(ctx, l.db, l.scan, query+" AND "+clause.String(), clause.Args...)
	})
	if errors.Is(err, pagination.ErrCursor) {
		err = badRequest("the cursor does not belong to this list")
	}
	return page, err
}

func (s *service) getNotifications(w http.ResponseWriter, r *http.Request) error {
	page, err := s.inbox.page(r, `SELECT trip_id, version, text, created_us FROM notifications WHERE user_id = $1`)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		Notifications []notification `json:"notifications"`
		Next          string         `json:"next_cursor,omitzero"`
	}{page.Items, page.Next})
}

// getPayments lists what a rider has paid, or what a driver has earned.
func (s *service) getPayments(w http.ResponseWriter, r *http.Request) error {
	page, err := s.ledger.page(r, `SELECT trip_id, amount, created_us FROM payments WHERE `+roleOf(accounts.From(r)).String()+`_id = $1`)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		Payments []payment `json:"payments"`
		Next     string    `json:"next_cursor,omitzero"`
	}{page.Items, page.Next})
}

func (s *service) getStats(w http.ResponseWriter, r *http.Request) error {
	var stats struct {
		Trips struct {
			Requested int64 `json:"requested"`
			Completed int64 `json:"completed"`
			Cancelled int64 `json:"cancelled"`
			NoDriver  int64 `json:"no_driver"`
		} `json:"trips"`
		Revenue int64 `json:"revenue"`
	}
	if err := s.app.SQL.QueryRowContext(r.Context(), `
		SELECT coalesce(max(trips) FILTER (WHERE action = 'request'), 0),
		       coalesce(max(trips) FILTER (WHERE action = 'complete'), 0),
		       CAST(coalesce(sum(trips) FILTER (WHERE action IN ('cancel', 'abort')), 0) AS BIGINT),
		       coalesce(max(trips) FILTER (WHERE action = 'give_up'), 0),
		       coalesce(max(fares) FILTER (WHERE action = 'complete'), 0)
		FROM trip_totals`).
		Scan(&stats.Trips.Requested, &stats.Trips.Completed, &stats.Trips.Cancelled, &stats.Trips.NoDriver, &stats.Revenue); err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, stats)
}
