-- Reads skip a group's events up to seq. SQLite keeps no dead rows to skip, so this stays
-- empty. It lets both databases run the same queries.
CREATE TABLE gathuni_outbox_floors (
    topic      TEXT NOT NULL,
    group_name TEXT NOT NULL,
    seq        INTEGER NOT NULL,
    PRIMARY KEY (topic, group_name)
);

INSERT INTO gathuni_migrations (part, version) VALUES ('outbox', 3);
