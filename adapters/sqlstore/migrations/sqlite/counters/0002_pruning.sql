-- When each source was last merged, in Unix microseconds.
ALTER TABLE gathuni_counter_sources ADD COLUMN merged_us INTEGER;
UPDATE gathuni_counter_sources SET merged_us = unixepoch() * 1000000;

-- The highest seq among the sources that were pruned.
CREATE TABLE gathuni_counter_pruned (
    name TEXT NOT NULL PRIMARY KEY,
    seq  INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

INSERT INTO gathuni_migrations (part, version) VALUES ('counters', 2);
