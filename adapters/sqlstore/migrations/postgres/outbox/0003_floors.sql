-- A group has acknowledged every event of the topic up to seq, so reads start above it.
-- next_seq may become the floor once the transactions in writers have ended. The rows
-- only save time. A crash or failover, after which a seq can be used again, drops them.
CREATE UNLOGGED TABLE gathuni_outbox_floors (
    topic      TEXT NOT NULL,
    group_name TEXT NOT NULL,
    seq        BIGINT NOT NULL,
    next_seq   BIGINT NOT NULL,
    writers    TEXT NOT NULL,
    PRIMARY KEY (topic, group_name)
);

-- A key's row in gathuni_outbox_key_locks now stays for the next event to lock. Deleting
-- it each time left dead rows, which every later event of the key had to pass over.
DROP TRIGGER delete_key_lock ON gathuni_outbox_key_locks;
DROP FUNCTION gathuni_outbox_delete_key_lock();

INSERT INTO gathuni_migrations (part, version) VALUES ('outbox', 3);
