-- The latest change to each id, stamped with a number that rises for each name.
CREATE TABLE gathuni_changes (
    id    INTEGER NOT NULL,
    name  TEXT NOT NULL,
    stamp INTEGER NOT NULL,
    PRIMARY KEY (id, name)
) STRICT, WITHOUT ROWID;
CREATE INDEX gathuni_changes_stamp ON gathuni_changes (name, stamp);

CREATE TABLE IF NOT EXISTS gathuni_migrations (part TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (part, version));
INSERT INTO gathuni_migrations (part, version) VALUES ('changes', 1);
