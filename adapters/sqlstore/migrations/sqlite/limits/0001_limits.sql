-- A row is one key's budget under one rule. It may be deleted after expires_us.
CREATE TABLE gathuni_limits (
    id         TEXT PRIMARY KEY,
    record     TEXT NOT NULL,
    expires_us INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE INDEX gathuni_limits_expiry ON gathuni_limits (expires_us);

CREATE TABLE IF NOT EXISTS gathuni_migrations (part TEXT NOT NULL, version INTEGER NOT NULL, PRIMARY KEY (part, version));
INSERT INTO gathuni_migrations (part, version) VALUES ('limits', 1);
