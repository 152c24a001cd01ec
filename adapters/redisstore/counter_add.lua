-- Adds delta to a key in a shard's open epoch, once however often it is sent.
-- Returns 1, or 0 if the shard is full. counter_hash.go describes the hash of counts.
local open, state, marks, oldMarks, serverKey = KEYS[1], KEYS[2], KEYS[3], KEYS[4], KEYS[5]
local key, delta, writer, number = ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local maxCount, maxKeys, markMicros, shard = ARGV[5], ARGV[6], ARGV[7], ARGV[8]

-- A subtraction is a positive add to the key's second sum.
local MINUS = '\0-\0'
local plainKey, subtracts = key, delta:byte() == 45 -- a minus sign
if subtracts then key, delta = MINUS .. key, delta:sub(2) end

local function nowMicros()
  local time = redis.call('TIME')
  return time[1] * 1e6 + time[2]
end

-- A writer numbers its adds and sends one at a time, so its mark, which is the number
-- of its last add, identifies a resend.
local mark = redis.call('HGET', marks, writer)
if tonumber(mark or redis.call('HGET', oldMarks, writer) or 0) >= tonumber(number) then return 1 end

-- An epoch that came from a snapshot or another server may have been flushed since,
-- and then the sink would ignore whatever is added to it. So it takes no more adds,
-- and a new epoch, of a new source, starts beside it.
local sameServer = isSameServer(serverKey)
local found = redis.call('HMGET', open, '', key)
local epochs, count = found[1], found[2]
local startsEpoch = not epochs or not sameServer

local prefix = ''
if epochs and (startsEpoch or epochs:find('\n', 1, true)) then
  local _, index = epochs:gsub('\n', '')
  if startsEpoch then index = index + 1 end
  prefix = '\0' .. index .. '\0'
  count = redis.call('HGET', open, prefix .. key)
end

if count then
  if tonumber(count) > tonumber(maxCount) then return 0 end
elseif redis.call('HLEN', open) > tonumber(maxKeys) then
  -- A key that is live in one direction may still go in the other.
  local otherSum = subtracts and plainKey or MINUS .. plainKey
  if redis.call('HEXISTS', open, prefix .. otherSum) == 0 then return 0 end
end

-- This write comes first, as it is the one that a server out of memory refuses.
redis.call('HINCRBY', open, prefix .. key, delta)
if subtracts and not count then redis.call('HSET', open, MINUS, 1) end

if startsEpoch then
  local last = redis.call('HMGET', state, 'source', 'seq')
  local source = sameServer and last[1] or shard .. '.' .. writer .. '.' .. number -- the writer is random
  local seq = string.format('%.0f', math.max(tonumber(last[2] or 0) + 1, nowMicros()))
  redis.call('HSET', state, 'source', source, 'seq', seq)
  redis.call('HSET', open, '', (epochs and epochs .. '\n' or '') .. source .. ' ' .. seq)
  if not sameServer then newServerID(serverKey) end
end

-- Marks age out in two generations. With an expiry they would be the first keys to be
-- evicted. RENAME comes last, since a script cannot recreate a key in a moving slot.
redis.call('HSET', marks, writer, number)
if not mark then
  local now = nowMicros()
  redis.call('HSETNX', marks, '', string.format('%.0f', now))
  if now - redis.call('HGET', marks, '') > tonumber(markMicros) then
    redis.call('RENAME', marks, oldMarks)
  end
end
return 1
