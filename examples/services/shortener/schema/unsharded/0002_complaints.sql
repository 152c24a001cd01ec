-- Each reason that was given in a report, with where the link led at the time.
CREATE TABLE complaints (
    code        TEXT NOT NULL REFERENCES reports (code) ON DELETE CASCADE,
    id          BIGINT NOT NULL,  -- a Snowflake id
    long_url    TEXT NOT NULL,    -- '' for a paste, or if it is not known
    reason      TEXT NOT NULL,
    reported_at BIGINT NOT NULL,
    PRIMARY KEY (code, id)
);

INSERT INTO complaints (code, id, long_url, reason, reported_at)
SELECT code, id, '', reason, reported_at FROM reports;
