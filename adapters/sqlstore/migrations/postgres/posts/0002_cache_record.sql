-- One row, in which feeds record the cache servers that they use.
CREATE TABLE gathuni_cache_record (id INTEGER PRIMARY KEY CHECK (id = 1), record TEXT NOT NULL);

INSERT INTO gathuni_migrations (part, version) VALUES ('posts', 2);
