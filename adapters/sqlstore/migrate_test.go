package sqlstore_test

import (
	"io/fs"
	"sync"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gathuni/gathuni/adapters/sqlstore"
)

func TestInstancesMigrateAtOnceAndOnlyWhatTheyUse(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		dsn := b.create(t)
		var wg sync.WaitGroup
		for range 6 {
			store := b.connect(t, dsn)
			wg.Go(func() {
				_, err := store.Trips(t.Context())
				assert.NoError(t, err)
			})
		}
		wg.Wait()
		store := b.connect(t, dsn)
		require.Equal(t, 2, rowCount(t, store, "gathuni_migrations WHERE version = 1"))
		_, err := store.DB().Exec(`SELECT * FROM gathuni_handled`)
		require.Error(t, err)

		sure(store.DB().Exec(`INSERT INTO gathuni_migrations VALUES ('trips', 9999)`))
		_, err = store.Trips(t.Context())
		require.ErrorIs(t, err, sqlstore.ErrSchema)
	})
}

func TestAnotherToolCanRunTheFiles(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		checker := sure(sqlstore.New(store.DB(), b.dialect, &sqlstore.Options{CheckOnly: true}))
		_, err := checker.Trips(ctx)
		require.ErrorIs(t, err, sqlstore.ErrSchema)

		files := sure(fs.Glob(sqlstore.Migrations(), string(b.dialect)+"/*/*.sql"))
		for _, name := range files {
			_, err := store.DB().Exec(string(sure(fs.ReadFile(sqlstore.Migrations(), name))))
			require.NoError(t, err, name)
		}
		require.Equal(t, len(files), rowCount(t, store, "gathuni_migrations"), "each file records itself")
		require.Len(t, sure(fs.Glob(sqlstore.Migrations(), "*/*/*.sql")), 2*len(files), "each file has a twin")
		sure(checker.Trips(ctx))
		sure(store.Handled(ctx))
	})
}

func TestAnApplicationsOwnMigrations(t *testing.T) {
	eachBackend(t, func(t *testing.T, b backend) {
		store, ctx := b.open(t), t.Context()
		sure(store.Trips(ctx)) // the same name does not clash
		files := fstest.MapFS{
			"trips/0001_notes.sql":                    {Data: []byte(`CREATE TABLE notes (n INTEGER); INSERT INTO notes VALUES (1);`)},
			string(b.dialect) + "/trips/0002_two.sql": {Data: []byte(`INSERT INTO notes VALUES (2); -- the end`)},
		}
		require.NoError(t, store.Migrate(ctx, files, "trips"))
		require.NoError(t, store.Migrate(ctx, files, "trips"))
		require.Equal(t, 2, rowCount(t, store, "notes"))

		files["trips/0004_four.sql"] = &fstest.MapFile{Data: []byte(`INSERT INTO notes VALUES (4); nonsense`)}
		require.ErrorIs(t, store.Migrate(ctx, files, "trips"), sqlstore.ErrInvalid, "a gap")
		files["trips/0003_three.sql"] = &fstest.MapFile{Data: []byte(`INSERT INTO notes VALUES (3)`)}
		require.ErrorContains(t, store.Migrate(ctx, files, "trips"), "0004_four.sql")
		require.Equal(t, 2, rowCount(t, store, "notes"), "a failure keeps nothing")

		files["trips/0004_four.sql"].Data = []byte(`INSERT INTO notes VALUES (4)`)
		require.NoError(t, store.Migrate(ctx, files, "trips"))
		require.Equal(t, 4, rowCount(t, store, "notes"))
		require.ErrorIs(t, store.Migrate(ctx, files, "absent"), sqlstore.ErrInvalid)
		require.ErrorIs(t, store.Migrate(ctx, files, "*"), sqlstore.ErrInvalid)
	})
}
