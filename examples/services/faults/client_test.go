package faults_test

import (
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
	"github.com/gathuni/gathuni/examples/services/internal/web"
)

// maxWait is the services' deadline, and some slack for a busy machine.
const maxWait = web.Timeout + 5*time.Second

type user struct {
	ID    int64  `json:"user_id,string"`
	Token string `json:"token"`
	name  string
}

func (w *world) signUp(p *process, path string, body servicetest.JSON) user {
	return servicetest.Decode[user](p.Post(w.t, path, body).Want(http.StatusCreated))
}

// A call is a request made while things break.
type call struct {
	op           string // counted if it succeeds
	method, path string
	body         any
	into         any   // for the JSON of a success
	refusals     []int // the statuses from 400 to 499 that may rightly come
}

// try returns the answer to a call that succeeded, or else nil. A call may fail only
// with one of its refusals, a 503 or a broken connection, and only within the deadline.
// The last two leave its outcome unknown.
func (w *world) try(p *process, u user, c call) *servicetest.Response {
	start := time.Now()
	r, err := p.As(u.Token).Try(w.t, c.method, c.path, c.body)
	switch {
	case err != nil:
		w.tally.add("op: requests whose connection broke", 1)
	case r.Status == http.StatusServiceUnavailable:
		w.tally.add("op: requests answered 503", 1)
	case r.Status >= http.StatusBadRequest:
		assert.True(w.t, slices.Contains(c.refusals, r.Status), "%s: %v", p.name, r)
	default:
		if c.into != nil && r.Status != http.StatusNoContent {
			assert.NoError(w.t, json.Unmarshal(r.Body, c.into), r)
		}
		p.served.Add(1)
		w.tally.add(c.op, 1)
		return r
	}
	assert.Less(w.t, time.Since(start), maxWait, "%s was slow to fail %s %s", p.name, c.method, c.path)
	return nil
}

// read is for after the faults, when every request must succeed.
func read[T any](w *world, c servicetest.Client, path string) T {
	w.t.Helper()
	return servicetest.Decode[T](c.Get(w.t, path).Want(http.StatusOK))
}
