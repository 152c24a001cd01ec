-- The latest change to each id, stamped with its transaction.
CREATE TABLE gathuni_changes (
    id    BIGINT NOT NULL,
    name  TEXT COLLATE "C" NOT NULL,
    stamp XID8 NOT NULL,
    PRIMARY KEY (id, name)
);
CREATE INDEX gathuni_changes_stamp ON gathuni_changes (name, stamp);

CREATE TABLE IF NOT EXISTS gathuni_migrations (part TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (part, version));
INSERT INTO gathuni_migrations (part, version) VALUES ('changes', 1);
