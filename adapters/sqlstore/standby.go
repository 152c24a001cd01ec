package sqlstore

import "context"

// With a synchronous standby, Postgres commits locally and then waits for the
// standby. If the client gives up during that wait, the write stays, and others can
// see it, although a promotion would lose it. A resend then finds its work done and
// writes nothing, and a transaction that wrote nothing commits without waiting.
//
// awaitStandby makes such a transaction wait too. It adds an empty record to the
// write-ahead log, which the standby receives in order: once it has this commit, it
// has every write that the transaction saw. Without a standby it does nothing.
const awaitStandby = `SELECT pg_logical_emit_message(true, 'gathuni', '')
	WHERE current_setting('synchronous_standby_names') <> '' AND current_setting('transaction_read_only') = 'off'`

// confirmResend follows a write that changed nothing, and so may be a resend.
func (c session) confirmResend(ctx context.Context) error {
	if c.s.dialect != Postgres || c.own {
		return nil
	}
	return c.run(ctx, func(q conn) error {
		_, err := q.ExecContext(ctx, awaitStandby)
		return err
	})
}

// Sync returns once every write that an earlier read could see is as durable as a
// commit, which means on the synchronous standby if Postgres has one.
//
// Call it before you answer a resent request with success because a plain read
// found the first one's work. [Store.Tx] and the parts' writes do this by themselves.
func (s *Store) Sync(ctx context.Context) error {
	if s.dialect != Postgres {
		return ctx.Err()
	}
	if _, err := s.writePool.ExecContext(ctx, awaitStandby); err != nil {
		return wrap("wait for the standby", err)
	}
	return wrap("wait for the standby", s.checkCommit(ctx))
}

// checkCommit follows a commit that returned no error. Some drivers pass the end of
// ctx to Postgres, which stops waiting for the standby and still reports success.
func (s *Store) checkCommit(ctx context.Context) error {
	if s.dialect != Postgres {
		return nil
	}
	return ctx.Err()
}
