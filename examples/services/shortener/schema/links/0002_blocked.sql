-- For the operator's list of blocked links.
CREATE INDEX links_blocked ON links (id) WHERE blocked AND NOT deleted;
