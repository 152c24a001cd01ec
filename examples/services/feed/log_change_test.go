package main_test

import (
	"testing"

	"github.com/gathuni/gathuni/examples/services/internal/servicetest"
)

func TestADatabaseMovesToKafkaAndBack(t *testing.T) {
	t.Parallel()
	d := servicetest.Embedded(t).WithKafka()
	for _, args := range [][]string{{"-kafka="}, nil, {"-kafka="}} {
		in := d.Start(args...)
		author, reader := newMember(t, in), newMember(t, in)
		reader.put(t, followPath(author))
		reader.sees(t)
		reader.sees(t, author.say(t, "hello"))
		db := d.DB(t)
		servicetest.Eventually(t, maxLag, "the outbox empties", func() bool { return mediaCount(t, db, `gathuni_outbox`) == 0 })
		in.Stop(t)
	}
}
