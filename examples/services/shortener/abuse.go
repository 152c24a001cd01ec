package main

import (
	"context"
	"net/http"
	"time"

	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/pagination"
)

// maxReasonLen limits a report's reason, in characters.
const maxReasonLen = 1000

// A report sums up all the open complaints about one link.
type report struct {
	id         int64
	Code       string    `json:"code"`
	LongURL    string    `json:"long_url,omitempty"`
	Count      int64     `json:"count"`
	Reason     string    `json:"reason"`
	ReportedAt time.Time `json:"reported_at"`
}

type reportPager = pagination.Pager[report, int64]

func newReportPager(secret []byte) (*reportPager, error) {
	return pagination.New(secret, func(r report) int64 { return r.id }, &pagination.Options{MaxLimit: maxPageSize})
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
	l, err := s.store.get(r.Context(), body.Code)
	if err != nil {
		return err
	}
	if l.status(time.Now()) == active { // any other leaves the operator nothing to do
		if err := s.addReport(r.Context(), l.Code, body.Reason); err != nil {
			return err
		}
	}
	w.WriteHeader(http.StatusAccepted)
	return nil
}

func (s *service) addReport(ctx context.Context, code, reason string) error {
	id, err := s.app.IDs.Next(ctx)
	if err != nil {
		return err
	}
	_, err = write(ctx, s.app.SQL, `
		INSERT INTO reports (code, id, count, reason, reported_at) VALUES ($1, $2, 1, $3, $4)
		ON CONFLICT (code) DO UPDATE SET count = reports.count + 1, reason = excluded.reason, reported_at = excluded.reported_at`,
		code, id, reason, time.Now().UnixMicro())
	return err
}

func (s *service) listReports(w http.ResponseWriter, r *http.Request) error {
	page, err := readPage(r, s.reportPager, "reports", s.fetchReports)
	if err != nil {
		return err
	}
	for i, report := range page.Items {
		l, err := s.store.get(r.Context(), report.Code)
		if err != nil {
			return err
		}
		page.Items[i].LongURL = l.LongURL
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
	return sqlrows.QueryAll(ctx, s.app.SQL.DB(), func(rows sqlrows.Row) (r report, err error) {
		var at int64
		err = rows.Scan(&r.id, &r.Code, &r.Count, &r.Reason, &at)
		r.ReportedAt = time.UnixMicro(at).UTC()
		return r, err
	}, `SELECT id, code, count, reason, reported_at FROM reports WHERE `+clause.String(), clause.Args...)
}

// dismiss closes a link's reports.
func (s *service) dismiss(w http.ResponseWriter, r *http.Request) error {
	l, err := s.store.get(r.Context(), r.PathValue("code"))
	if err == nil {
		_, err = write(r.Context(), s.app.SQL, `DELETE FROM reports WHERE code = $1`, l.Code)
	}
	return noContent(w, err)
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
	l, err := s.store.get(r.Context(), r.PathValue("code"))
	if err == nil {
		_, err = s.cache.update(r.Context(), l, func(l *link) error {
			l.Blocked = blocked
			return nil
		})
	}
	return err
}
