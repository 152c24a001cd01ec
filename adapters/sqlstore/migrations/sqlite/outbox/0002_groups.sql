-- The groups that events are kept for. A relay to a durable log is the group '*' of
-- the topic '*'. Only a watch, which belongs to one process, has an expiry.
CREATE TABLE gathuni_outbox_groups (
    topic      TEXT NOT NULL,
    name       TEXT NOT NULL,
    expires_us INTEGER,
    PRIMARY KEY (topic, name)
);

-- Once one group has an event, gathuni_outbox_unacked lists those that still need it.
ALTER TABLE gathuni_outbox ADD COLUMN partly_acked BOOLEAN NOT NULL DEFAULT FALSE;
DROP INDEX gathuni_outbox_topic;
CREATE INDEX gathuni_outbox_topic ON gathuni_outbox (topic, partly_acked, seq);

CREATE TABLE gathuni_outbox_unacked (
    topic      TEXT NOT NULL,
    group_name TEXT NOT NULL,
    seq        INTEGER NOT NULL,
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
    expires_us INTEGER NOT NULL,
    PRIMARY KEY (topic, group_name)
);

-- One row: since when groups have been recorded. Before that, no event counts as unwanted.
CREATE TABLE gathuni_outbox_since (since_us INTEGER NOT NULL PRIMARY KEY);
INSERT INTO gathuni_outbox_since VALUES (unixepoch() * 1000000);

INSERT INTO gathuni_migrations (part, version) VALUES ('outbox', 2);
