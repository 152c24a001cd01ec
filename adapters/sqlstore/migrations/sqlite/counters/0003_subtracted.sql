-- The sum of the epoch's negative adds that the totals include. amount has the positive ones.
ALTER TABLE gathuni_counter_merged ADD COLUMN subtracted INTEGER NOT NULL DEFAULT 0;

INSERT INTO gathuni_migrations (part, version) VALUES ('counters', 3);
