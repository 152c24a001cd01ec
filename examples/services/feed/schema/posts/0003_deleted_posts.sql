-- Deleted posts that may still have likes, and when cleanup removes those.
CREATE TABLE posts_to_clear (
    post_id BIGINT PRIMARY KEY,
    due_at  BIGINT NOT NULL  -- microseconds since 1970
);
CREATE INDEX posts_to_clear_by_time ON posts_to_clear (due_at);
INSERT INTO posts_to_clear (post_id, due_at) SELECT id, 0 FROM posts WHERE deleted;

-- A post stops being sponsored when it is deleted.
DELETE FROM sponsored WHERE (SELECT deleted FROM posts WHERE id = post_id);
