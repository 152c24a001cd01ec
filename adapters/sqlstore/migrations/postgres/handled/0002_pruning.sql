-- When the newest expired record of each group and topic was made.
CREATE TABLE gathuni_handled_pruned (
    consumer   TEXT NOT NULL,
    topic      TEXT NOT NULL,
    handled_us BIGINT NOT NULL,
    PRIMARY KEY (consumer, topic)
);

INSERT INTO gathuni_migrations (part, version) VALUES ('handled', 2);
