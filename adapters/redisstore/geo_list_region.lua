-- Lists a region as occupied for ttl milliseconds, or for good if ttl is 0.
local regions, region, ttl = KEYS[1], ARGV[1], tonumber(ARGV[2])

if ttl > 0 then
  redis.call('ZADD', regions, 'GT', now + ttl, region)
  redis.call('PEXPIRE', regions, ttl)
else
  redis.call('ZADD', regions, '+inf', region)
  redis.call('PERSIST', regions)
end
redis.call('ZREMRANGEBYSCORE', regions, '-inf', now)
return 'listed'
