package sqlparts

import (
	"context"
	"fmt"
	"time"

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

// deleteBatch is about how many rows one statement deletes, so that other writes get their turn.
const deleteBatch = 1000

// DeleteOlder deletes the rows from before a time, oldest first. The column holds
// microseconds since 1970 and has an index. Neither name may come from a user.
func DeleteOlder(ctx context.Context, store *sqlstore.Store, table, column string, before time.Time) error {
	// With both ends of the range given, Postgres uses the index even before it has statistics.
	statement := fmt.Sprintf(`DELETE FROM %[1]s WHERE %[2]s >= (SELECT min(%[2]s) FROM %[1]s) AND %[2]s <= (
		SELECT max(%[2]s) FROM (SELECT %[2]s FROM %[1]s WHERE %[2]s < $1 ORDER BY %[2]s LIMIT %[3]d) AS oldest)`,
		table, column, deleteBatch)
	for {
		result, err := store.ExecContext(ctx, statement, before.UnixMicro())
		if err != nil {
			return err
		}
		if n, err := result.RowsAffected(); n == 0 {
			return err
		}
	}
}
