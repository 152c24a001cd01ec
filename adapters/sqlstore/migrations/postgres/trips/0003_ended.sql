-- For Trips.Prune. A trip enters this index only when it ends.
CREATE INDEX IF NOT EXISTS gathuni_trips_ended ON gathuni_trips (updated_us)
    WHERE state NOT IN ('MATCHING', 'ACCEPTED', 'ARRIVED', 'ON_TRIP');

INSERT INTO gathuni_migrations (part, version) VALUES ('trips', 3);
