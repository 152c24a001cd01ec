-- When the newest expired record of each group and topic was made.
CREATE TABLE gathuni_handled_pruned (
    consumer   TEXT NOT NULL,
    topic      TEXT NOT NULL,
    handled_us INTEGER NOT NULL,
    PRIMARY KEY (consumer, topic)
) STRICT, WITHOUT ROWID;

INSERT INTO gathuni_migrations (part, version) VALUES ('handled', 2);
