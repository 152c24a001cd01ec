package main

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/gathuni/gathuni/examples/services/internal/accounts"
	"github.com/gathuni/gathuni/examples/services/internal/web"
	"github.com/gathuni/gathuni/internal/sqlrows"
	"github.com/gathuni/gathuni/pagination"
	"github.com/gathuni/gathuni/timeline"
)

// A profile is a user as another sees them.
type profile struct {
	ID        int64  `json:"user_id,string"`
	Name      string `json:"name"`
	Followers int64  `json:"followers"`
	Following int64  `json:"following"`
	Followed  bool   `json:"followed"`
	Celebrity bool   `json:"celebrity"`
}

func (s *service) signUp(w http.ResponseWriter, r *http.Request) error {
	body, err := web.ReadJSON[struct {
		Name string `json:"name"`
	}](w, r)
	if err != nil {
		return err
	}
	if err := checkName(body.Name); err != nil {
		return err
	}
	user, err := s.app.Accounts.Create(r.Context(), accounts.Signup{Name: body.Name, Unique: true, Key: r.Header.Get("Idempotency-Key")})
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusCreated, user)
}

// profiles describes users to whoever sent r.
func (s *service) profiles(r *http.Request, users ...accounts.Account) ([]profile, error) {
	viewer, err := s.viewer(r)
	if err != nil {
		return nil, err
	}
	following, err := s.follows.Following(r.Context(), viewer)
	if err != nil {
		return nil, err
	}
	profiles := make([]profile, len(users))
	for i, u := range users {
		counts, err := s.follows.Counts(r.Context(), u.ID)
		if err != nil {
			return nil, err
		}
		_, followed := slices.BinarySearch(following.Authors, u.ID)
		profiles[i] = profile{u.ID, u.Name, counts.Followers, counts.Following, followed, counts.Followers > s.celebrity}
	}
	return profiles, nil
}

func (s *service) writeProfile(w http.ResponseWriter, r *http.Request, user accounts.Account) error {
	profiles, err := s.profiles(r, user)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, profiles[0])
}

func (s *service) me(w http.ResponseWriter, r *http.Request) error {
	return s.writeProfile(w, r, accounts.From(r))
}

func (s *service) getUser(w http.ResponseWriter, r *http.Request) error {
	user, err := s.app.Accounts.ByName(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	return s.writeProfile(w, r, user)
}

// listUsers lists everyone, in the order that they signed up.
func (s *service) listUsers(w http.ResponseWriter, r *http.Request) error {
	limit, cursor, _, err := pageQuery(r)
	if err != nil {
		return err
	}
	page, err := s.userPager.Page(r.Context(), pagination.Request{Query: "users", Cursor: cursor, Limit: limit}, s.fetchUsers)
	if errors.Is(err, pagination.ErrCursor) {
		return errCursor
	}
	if err != nil {
		return err
	}
	users, err := s.profiles(r, page.Items...)
	if err != nil {
		return err
	}
	return web.WriteJSON(w, http.StatusOK, struct {
		Users []profile `json:"users"`
		Next  string    `json:"next_cursor,omitempty"`
	}{users, page.Next})
}

// fetchUsers only goes forward, since no cursor that leads back is given out.
func (s *service) fetchUsers(ctx context.Context, seek pagination.Seek[int64]) ([]accounts.Account, error) {
	var after int64
	if seek.Key != nil {
		after = *seek.Key
	}
	return sqlrows.QueryAll(ctx, s.app.SQL, func(rows sqlrows.Row) (a accounts.Account, err error) {
		err = rows.Scan(&a.ID, &a.Name)
		return a, err
	}, `SELECT id, name FROM accounts WHERE id > $1 ORDER BY id LIMIT CAST($2 AS BIGINT)`, after, seek.Limit)
}

// follow serves both PUT and DELETE.
func (s *service) follow(w http.ResponseWriter, r *http.Request) error {
	author, err := s.app.Accounts.ByName(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	change := s.feed.Unfollow
	if r.Method == http.MethodPut {
		change = s.feed.Follow
	}
	err = change(r.Context(), accounts.From(r).ID, author.ID)
	if errors.Is(err, timeline.ErrFull) {
		err = web.Errorf(http.StatusConflict, "you follow %s people, which is the limit; unfollow someone first", web.Count(timeline.MaxFollowing))
	}
	return noContent(w, err)
}
