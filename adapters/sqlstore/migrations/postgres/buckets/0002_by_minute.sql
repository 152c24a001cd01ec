-- For the top keys of a window. It leaves out total, so that an add to a bucket does not change the index.
-- Only a query that also says minute + 0 can seek in it, so the planner never prefers it for one key's series.
CREATE INDEX IF NOT EXISTS gathuni_buckets_minute ON gathuni_buckets (name, (minute + 0));

INSERT INTO gathuni_migrations (part, version) VALUES ('buckets', 2);
