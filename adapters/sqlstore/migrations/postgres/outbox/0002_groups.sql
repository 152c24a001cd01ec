-- The groups that events are kept for. A relay to a durable log is the group '*' of
-- the topic '*'. Only a watch, which belongs to one process, has an expiry.
CREATE TABLE gathuni_outbox_groups (
    topic      TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_us BIGINT,
    PRIMARY KEY (topic, name)
);

-- Once one group has an event, gathuni_outbox_unacked lists those that still need it.
ALTER TABLE gathuni_outbox ADD COLUMN partly_acked BOOLEAN NOT NULL DEFAULT FALSE;
DROP INDEX gathuni_outbox_topic;
CREATE INDEX gathuni_outbox_topic ON gathuni_outbox (topic, partly_acked, seq);

CREATE TABLE gathuni_outbox_unacked (
    topic      TEXT NOT NULL,
    group_name TEXT NOT NULL,
    seq        BIGINT NOT NULL,
    event_key  TEXT NOT NULL,
    PRIMARY KEY (topic, group_name, seq)
);
CREATE INDEX gathuni_outbox_unacked_seq ON gathuni_outbox_unacked (seq);

-- A lease is now on one group of a topic. A relay that does not know of groups, and
-- so would delete events too early, can no longer take or renew one.
DROP TABLE gathuni_outbox_leases;
CREATE TABLE gathuni_outbox_leases (
    topic      TEXT NOT NULL,
    group_name TEXT NOT NULL,
    token      TEXT NOT NULL,
    expires_us BIGINT NOT NULL,
    PRIMARY KEY (topic, group_name)
);

-- One row: since when groups have been recorded. Before that, no event counts as unwanted.
CREATE TABLE gathuni_outbox_since (since_us BIGINT NOT NULL PRIMARY KEY);
INSERT INTO gathuni_outbox_since VALUES ((extract(epoch FROM now()) * 1000000)::bigint);

-- Outbox.Add locks a key by inserting its hash here, and the trigger deletes the row at
-- once. Another insert of that hash still waits for the transaction to end. Unlike an
-- advisory lock, this takes no place in the server's table of locks.
CREATE UNLOGGED TABLE gathuni_outbox_key_locks (hash BIGINT PRIMARY KEY);

-- It finds the row by address. A scan would make SERIALIZABLE callers conflict with each other.
CREATE FUNCTION gathuni_outbox_delete_key_lock() RETURNS trigger LANGUAGE plpgsql SET enable_seqscan = off AS $$
BEGIN
    EXECUTE format('DELETE FROM %s WHERE ctid = $1', TG_RELID::regclass) USING NEW.ctid;
    RETURN NULL;
END $$;
CREATE TRIGGER delete_key_lock AFTER INSERT ON gathuni_outbox_key_locks
FOR EACH ROW EXECUTE FUNCTION gathuni_outbox_delete_key_lock();
ALTER TABLE gathuni_outbox_key_locks ENABLE ALWAYS TRIGGER delete_key_lock;

INSERT INTO gathuni_migrations (part, version) VALUES ('outbox', 2);
