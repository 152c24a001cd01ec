-- The alphabet of each pool's keys.
CREATE TABLE gathuni_pools (
    name     TEXT COLLATE "C" NOT NULL PRIMARY KEY,
    alphabet TEXT NOT NULL
);

-- Pools that were filled before this table existed are in base 62. The query steps from
-- each name to the next through the index, where DISTINCT would read every key.
WITH RECURSIVE names (name) AS (
    SELECT min(name) FROM gathuni_pool_keys
    UNION ALL
    SELECT (SELECT min(k.name) FROM gathuni_pool_keys AS k WHERE k.name > names.name) FROM names WHERE name IS NOT NULL
)
INSERT INTO gathuni_pools (name, alphabet)
SELECT name, '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ' FROM names WHERE name IS NOT NULL;

INSERT INTO gathuni_migrations (part, version) VALUES ('pool', 2);
