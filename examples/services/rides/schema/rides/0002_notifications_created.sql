-- For -keep-notifications.
CREATE INDEX notifications_created ON notifications (created_us);
