-- The Postgres timeline on which the counter last moved. Where that is not known,
-- the first is the safe guess: it can only skip more numbers.
ALTER TABLE gathuni_ranges ADD COLUMN timeline INTEGER NOT NULL DEFAULT 1;

INSERT INTO gathuni_migrations (part, version) VALUES ('ranges', 2);
