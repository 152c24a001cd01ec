package main

import (
	"context"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/pagination"
)

const (
	// maxReasonLen limits a complaint's reason, in characters.
	maxReasonLen = 1000
	// maxKept limits the complaints that are kept about one URL of a link. More are only
	// counted. Each URL has its own room, so an owner cannot use it up before a retarget.
	maxKept = 20
	// maxListed limits the complaints in one report.
	maxListed = 100
)

// A report sums up all the open complaints about one link. Its reason and time are the
// latest complaint's, and its URL is where the link leads now.
type report struct {
	id   int64
	Code string `json:"code"`
	complaint
	Kind       string      `json:"kind"`
	Status     string      `json:"status"`
	Count      int64       `json:"count"`
	Complaints []complaint `json:"complaints"`
}

// A complaint keeps the URL that the link led to at the time.
type complaint struct {
	LongURL    string    `json:"long_url,omitempty"`
	Reason     string    `json:"reason"`
	ReportedAt time.Time `json:"reported_at"`
}

type reportPager = pagination.Pager[report, int64]

func newReportPager(secret []byte) (*reportPager, error) {
	return pagination.New(secret, func(r report) int64 { return r.id }, &pagination.Options{MaxLimit: maxPageSize})
}

// named returns the link that someone has named by its code or its short URL.
func (s *service) named(r *http.Request, text string) (link, error) {
	code, err := s.targets.codeIn(r, text)
	if err != nil {
		return link{}, err
	}
	return s.store.get(r.Context(), code)
}

func (s *service) report(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		Code   string `json:"code"`
		Reason string `json:"reason"`
	}](w, r)
	if err != nil {
		return err
	}
	if err := web.CheckText("code", body.Code, 1, maxURLBytes); err != nil {
		return err
	}
	if err := web.CheckText("reason", body.Reason, 1, maxReasonLen); err != nil {
		return err
	}
	l, err := s.named(r, body.Code)
	if err != nil {
		return err
	}
	l = s.targets.screen(l)
	if status := l.status(time.Now()); status != active {
		return web.Errorf(http.StatusGone, "this link is already %s, so there is nothing to report", status)
	}
	if err := s.addComplaint(r.Context(), l, body.Reason); err != nil {
		return err
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (s *service) addComplaint(ctx context.Context, l link, reason string) error {
	id, err := s.app.IDs.Next(ctx)
	if err != nil {
		return err
	}
	now := time.Now().UnixMicro()
	return s.app.SQL.Write(ctx, func(tx *sqlstore.WriteTx) error {
		// This locks the report, so the count of complaints below is exact.
		if _, err := tx.ExecContext(ctx, `
			INSERT INTO reports (code, id, count, reason, reported_at) VALUES ($1, $2, 1, $3, $4)
			ON CONFLICT (code) DO UPDATE SET count = reports.count + 1, reason = excluded.reason, reported_at = excluded.reported_at`,
			l.Code, id, reason, now); err != nil {
			return err
		}
		_, err := tx.ExecContext(ctx, `
			INSERT INTO complaints (code, id, long_url, reason, reported_at) SELECT $1, $2, $3, $4, $5
			WHERE (SELECT count(*) FROM complaints WHERE code = $1 AND long_url = $3) < $6`,
			l.Code, id, l.LongURL, reason, now, maxKept)
		return err
	})
}

func (s *service) operatorPage(w http.ResponseWriter, _ *http.Request) {
	s.render(w, http.StatusOK, "operator.html", view{})
}

func (s *service) listReports(w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r, s.reportPager, "reports", s.fetchReports)
	if err != nil {
		return err
	}
	for i := range page.Items {
		if err := s.complete(r.Context(), &page.Items[i]); err != nil {
			return err
		}
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		Reports []report `json:"reports"`
		Next    string   `json:"next_cursor,omitempty"`
	}{page.Items, page.Next})
}

func (s *service) fetchReports(ctx context.Context, seek pagination.Seek[int64]) ([]report, error) {
	clause, err := newestFirst.SQL(seek)
	if err != nil {
		return nil, err
	}
	return sqlrows.QueryAll(ctx, s.app.SQL, func(rows sqlrows.Row) (r report, err error) {
		var at int64
		err = rows.Scan(&r.id, &r.Code, &r.Count, &r.Reason, &at)
		r.ReportedAt = time.UnixMicro(at).UTC()
		return r, err
	}, `SELECT id, code, count, reason, reported_at FROM reports WHERE `+clause.String(), clause.Args...)
}

// complete adds to a report the present state of its link, and the complaints.
func (s *service) complete(ctx context.Context, r *report) error {
	l, err := s.store.get(ctx, r.Code)
	if err != nil {
		return err
	}
	l = s.targets.screen(l)
	r.LongURL, r.Kind, r.Status = l.LongURL, l.kind(), l.status(time.Now())
	complaints, err := sqlrows.QueryAll(ctx, s.app.SQL, func(row sqlrows.Row) (c complaint, err error) {
		var at int64
		err = row.Scan(&c.LongURL, &c.Reason, &at)
		c.ReportedAt = time.UnixMicro(at).UTC()
		return c, err
	}, `SELECT long_url, reason, reported_at FROM complaints WHERE code = $1 ORDER BY id DESC LIMIT $2`, r.Code, maxListed)
	r.Complaints = append([]complaint{}, complaints...) // empty, not null, if it was just dismissed
	return err
}

// dismiss closes a link's report, which deletes its complaints.
func (s *service) dismiss(w http.ResponseWriter, r *http.Request) error {
	l, err := s.named(r, r.PathValue("code"))
	if err == nil {
		_, err = s.app.SQL.ExecContext(r.Context(), `DELETE FROM reports WHERE code = $1`, l.Code)
	}
	return noContent(w, err)
}

func (s *service) listBlocked(w http.ResponseWriter, r *http.Request) error {
	return s.writeLinks(w, r, "blocked links", s.store.listed(`blocked`))
}

func (s *service) block(w http.ResponseWriter, r *http.Request) error {
	if err := s.setBlocked(r, true); err != nil {
		return err
	}
	return s.dismiss(w, r)
}

func (s *service) unblock(w http.ResponseWriter, r *http.Request) error {
	return noContent(w, s.setBlocked(r, false))
}

func (s *service) setBlocked(r *http.Request, blocked bool) error {
	l, err := s.named(r, r.PathValue("code"))
	if err == nil {
		_, err = s.cache.update(r.Context(), l, func(l *link) error {
			l.Blocked = blocked
			return nil
		})
	}
	return err
}
