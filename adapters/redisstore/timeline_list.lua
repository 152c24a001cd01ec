-- What the timeline scripts share. A list is one string, big-endian throughout:
--
--   offset  field    bytes
--    0      count    4  slots in use
--    4      top      8  the newest id, or the floor if there is none
--   12      room     4  slots allocated
--   16      cap      4
--   20      floor    8
--   28      version  8  with the sign bit flipped
--   36      started  8  Unix milliseconds
--   44      token    8
--   52      server   8  see currentServer
--   60      ready    1  '0' or '1'
--   61      slots       8 bytes each, oldest first
--
-- The slots are allocated ahead, because Redis doubles a string that grows. An id
-- stays a string or two 32-bit halves: a Lua number would round it.
local HEADER_BYTES, HEADER_FORMAT = 61, '>I4c8I4I4c8c8c8c8c8c1'
local ZERO_ID = '\0\0\0\0\0\0\0\0'
local call, pack, unpack = redis.call, struct.pack, struct.unpack

-- Lua's < on strings follows the server's locale, so it cannot order bytes.
local function less(a, b)
  local aHigh, aLow = unpack('>I4I4', a)
  local bHigh, bLow = unpack('>I4I4', b)
  return aHigh < bHigh or (aHigh == bHigh and aLow < bLow)
end

-- currentServer returns the id in the server key, which is the script's first key. A
-- list that another server built may lack pushes, so it counts as absent.
local function currentServer()
  return pack('>d', tonumber(serverID(KEYS[1])))
end

-- readHeader returns a list's fields, or nil if there is no such list.
local function readHeader(key)
  local text = call('GETRANGE', key, '0', '60')
  if text == '' then return nil end
  local list = {}
  list.count, list.top, list.room, list.cap, list.floor,
  list.version, list.started, list.token, list.server, list.ready = unpack(HEADER_FORMAT, text)
  return list
end

-- readIDs returns the ids of ranks from to to-1.
local function readIDs(key, from, to)
  if from >= to then return '' end
  return call('GETRANGE', key, HEADER_BYTES + 8 * from, HEADER_BYTES + 8 * to - 1)
end

-- rank returns how many ids are below id. Late posts and cursors lie near the newest,
-- so it looks back from there in doubling steps, and then by binary search.
local function rank(key, count, id)
  local low, high, step = 0, count, 1
  while low < high do
    local probe = math.max(high - step, math.floor((low + high) / 2))
    if less(readIDs(key, probe, probe + 1), id) then
      low = probe + 1
    else
      high = probe
    end
    step = step * 2
  end
  return low
end

-- save rewrites a list with the newest cap of ids and some free slots: half as many
-- again while it grows, and a sixteenth once it is full, so trimming is rare.
local function save(key, list, ids)
  local excessBytes = #ids - 8 * list.cap
  if excessBytes > 0 then
    list.floor = ids:sub(excessBytes - 7, excessBytes)
    ids = ids:sub(excessBytes + 1)
  end
  local count = #ids / 8
  local room = math.min(count + math.floor(count / 2) + 8, list.cap + math.ceil(list.cap / 16))
  local top = count > 0 and ids:sub(-8) or list.floor
  local header = pack(HEADER_FORMAT,
    count, top, room, list.cap, list.floor, list.version, list.started, list.token, list.server, list.ready)
  call('SET', key, header .. ids .. string.rep(ZERO_ID, room - count), 'KEEPTTL')
end

-- insert adds any id to a list that exists.
local function insert(key, id)
  local list = readHeader(key)
  if not less(list.floor, id) then return end
  local at = rank(key, list.count, id)
  local newer = readIDs(key, at, list.count)
  if newer:sub(1, 8) == id then return end
  if list.count == list.room then
    return save(key, list, readIDs(key, 0, at) .. id .. newer)
  end
  local top = newer == '' and id or list.top
  call('SETRANGE', key, HEADER_BYTES + 8 * at, id .. newer)
  call('SETRANGE', key, '0', pack('>I4c8', list.count + 1, top))
end

