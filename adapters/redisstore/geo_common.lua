-- Starts every script of the driver index. Times are Unix milliseconds, which
-- a Lua number holds exactly.
local clock = redis.call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- parseRecord reads the start of what geoRecord.encode wrote. It returns whether
-- that is a position, its time and its token.
local function parseRecord(text)
  local kind, at, token = struct.unpack('>c1dc8', text)
  return kind == 'P', at, token
end

-- A cell has two keys. points is the GEO set of its entries. ends is a sorted set
-- of those entries that are to be deleted, scored by when.

-- deleteEntry reports whether the cell had the entry.
local function deleteEntry(points, ends, entry)
  redis.call('ZREM', ends, entry)
  return redis.call('ZREM', points, entry) == 1
end

-- sweep deletes some entries whose time is up: more than one ping adds.
local function sweep(points, ends)
  local expired = redis.call('ZRANGEBYSCORE', ends, '-inf', now - 1, 'LIMIT', 0, 64)
  if #expired > 0 then
    redis.call('ZREM', points, unpack(expired))
    redis.call('ZREM', ends, unpack(expired))
  end
end
