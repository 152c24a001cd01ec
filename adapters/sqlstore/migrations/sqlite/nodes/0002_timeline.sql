-- The Postgres timeline of the last lease. Only node 0's is used, for all the nodes.
ALTER TABLE gathuni_nodes ADD COLUMN timeline INTEGER NOT NULL DEFAULT 1;

INSERT INTO gathuni_migrations (part, version) VALUES ('nodes', 2);
