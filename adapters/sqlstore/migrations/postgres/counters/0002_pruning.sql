-- When each source was last merged, in Unix microseconds.
ALTER TABLE gathuni_counter_sources ADD COLUMN merged_us BIGINT;
UPDATE gathuni_counter_sources SET merged_us = (extract(epoch FROM now()) * 1000000)::bigint;

-- The highest seq among the sources that were pruned.
CREATE TABLE gathuni_counter_pruned (
    name TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    seq  BIGINT NOT NULL
);

INSERT INTO gathuni_migrations (part, version) VALUES ('counters', 2);
