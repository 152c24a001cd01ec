-- The epoch of the ids, or NULL before the first is made. Only node 0's is used, for all the nodes.
ALTER TABLE gathuni_nodes ADD COLUMN epoch_ms BIGINT;

-- Ids that were made before this column existed count from the start of 2020.
UPDATE gathuni_nodes SET epoch_ms = 1577836800000
WHERE node = 0 AND EXISTS (SELECT 1 FROM gathuni_nodes WHERE until_ms > 0);

INSERT INTO gathuni_migrations (part, version) VALUES ('nodes', 3);
