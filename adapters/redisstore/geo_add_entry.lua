-- addEntry adds an entry to a cell and returns 'added', or else returns why not.
-- Adding it twice changes nothing.
local function addEntry()
  local points, ends, split, listed = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
  local entry, lng, lat = ARGV[1], ARGV[2], ARGV[3]
  local at, ttl, maxAhead = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
  local listedFor = tonumber(ARGV[7]) -- above 0 if the caller has just listed the region

  if at > now + maxAhead then return 'future' end
  if redis.call('EXISTS', split) == 1 then return 'split' end
  if listedFor > 0 then
    redis.call('SET', listed, 1, 'PX', listedFor)
  elseif redis.call('EXISTS', listed) == 0 then
    return 'unlisted'
  end

  redis.call('GEOADD', points, lng, lat, entry)
  if ttl == 0 then
    redis.call('PERSIST', points)
    return 'added'
  end
  -- A cell that no one pings any more expires with its last entry.
  redis.call('ZADD', ends, at + ttl, entry)
  local lastEnd = redis.call('ZRANGE', ends, -1, -1, 'WITHSCORES')[2]
  sweep(points, ends)
  redis.call('PEXPIREAT', points, lastEnd + 1)
  redis.call('PEXPIREAT', ends, lastEnd + 1)
  return 'added'
end
