-- What the timeline scripts share. A list is one string, big-endian throughout:
--
--    0  count    4  slots in use
--    4  top      8  the newest id, or the floor if there is none
--   12  room     4  slots allocated
--   16  cap      4
--   20  floor    8
--   28  version  8  with the sign bit flipped
--   36  started  8  Unix milliseconds
--   44  token    8
--   52  server   8  see currentServer()
--   60  ready    1  '0' or '1'
--   61  slots       8 bytes each, oldest first
--
-- The slots are allocated ahead, because Redis doubles a string that grows. An id
-- stays a string or two 32-bit halves: a Lua number would round it.
local HEADER = 61
local call, pack, unpack = redis.call, struct.pack, struct.unpack

-- Lua's < on strings follows the server's locale, so it cannot order bytes.
local function less(a, b)
  local ahi, alo = unpack('>I4I4', a)
  local bhi, blo = unpack('>I4I4', b)
  return ahi < bhi or (ahi == bhi and alo < blo)
end

-- currentServer returns the id in the server key, which is the script's first key. A
-- list that another server built may lack pushes, so it counts as absent.
local function currentServer()
  return pack('>d', tonumber(serverID(KEYS[1])))
end

local function header(key)
  local text = call('GETRANGE', key, '0', '60')
  if text == '' then return nil end
  local l, _ = {}
  l.count, _, l.room, l.cap, l.floor, l.version, l.started, l.token, l.server, l.ready =
    unpack('>I4c8I4I4c8c8c8c8c8c1', text)
  return l
end

-- slots returns the ids of ranks from to to-1.
local function slots(key, from, to)
  if from >= to then return '' end
  return call('GETRANGE', key, HEADER + 8 * from, HEADER + 8 * to - 1)
end

-- rank returns how many ids are below id. It gallops down from the newest, near
-- which late posts and cursors lie, and then bisects.
local function rank(key, count, id)
  local low, high, step = 0, count, 1
  while low < high do
    local probe = math.max(high - step, math.floor((low + high) / 2))
    if less(slots(key, probe, probe + 1), id) then low = probe + 1 else high = probe end
    step = step * 2
  end
  return low
end

-- save rewrites a list with the newest cap of ids and some free slots: half as many
-- again while it grows, and a sixteenth once it is full, so trimming is rare.
local function save(key, l, ids)
  local extra = #ids - 8 * l.cap
  if extra > 0 then
    l.floor, ids = ids:sub(extra - 7, extra), ids:sub(extra + 1)
  end
  l.count = #ids / 8
  l.room = math.min(l.count + math.floor(l.count / 2) + 8, l.cap + math.ceil(l.cap / 16))
  local top = l.count > 0 and ids:sub(-8) or l.floor
  local head = pack('>I4c8I4I4c8c8c8c8c8c1',
    l.count, top, l.room, l.cap, l.floor, l.version, l.started, l.token, l.server, l.ready)
  call('SET', key, head .. ids .. string.rep('\0\0\0\0\0\0\0\0', l.room - l.count), 'KEEPTTL')
end

-- insert adds any id to a list that exists.
local function insert(key, id)
  local l = header(key)
  if not less(l.floor, id) then return end
  local at = rank(key, l.count, id)
  local newer = slots(key, at, l.count)
  if newer:sub(1, 8) == id then return end
  if l.count == l.room then
    return save(key, l, slots(key, 0, at) .. id .. newer)
  end
  call('SETRANGE', key, HEADER + 8 * at, id .. newer)
  call('SETRANGE', key, '0', pack('>I4', l.count + 1) .. (newer == '' and id or ''))
end
