ALTER TABLE gathuni_trips ADD COLUMN data TEXT NOT NULL DEFAULT '';

-- The column fare stays the request's. This one is NULL unless the trip was settled at another.
ALTER TABLE gathuni_trips ADD COLUMN final_fare BIGINT;

INSERT INTO gathuni_migrations (part, version) VALUES ('trips', 2);
