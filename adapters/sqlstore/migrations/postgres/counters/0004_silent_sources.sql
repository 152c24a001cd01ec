-- For finding the sources that have been silent longest.
CREATE INDEX gathuni_counter_sources_merged ON gathuni_counter_sources (name, merged_us);

INSERT INTO gathuni_migrations (part, version) VALUES ('counters', 4);
