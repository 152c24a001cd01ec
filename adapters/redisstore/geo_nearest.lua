-- The first circle of a search and the records of its nearest entries, for a node that
-- has every key. It only reads, so a replica can run it.
--
-- KEYS are the points of some regions, and then their split marks. It tries each radius
-- until the circle holds enough entries. It returns that radius's number, counted from 0,
-- and then for each region its entries and the records of the first few of them. It returns
-- false if a region is split or crowded.
local regions = #KEYS / 2
local lng, lat, want, crowded = ARGV[1], ARGV[2], tonumber(ARGV[3]), ARGV[4]
local beforeID, afterID = ARGV[5], ARGV[6] -- the rest of a record's key
local firstRadius = 7 -- the radii are the remaining arguments
local idStart = 27 -- an entry is a record and then the id

if redis.call('EXISTS', unpack(KEYS, regions + 1)) > 0 then return false end

local reply = {}
for r = firstRadius, #ARGV do
  reply[1] = r - firstRadius
  local found = 0
  for i = 1, regions do
    local entries = redis.call('GEOSEARCH', KEYS[i], 'FROMLONLAT', lng, lat, 'BYRADIUS', ARGV[r], 'm',
      'ASC', 'COUNT', crowded, 'ANY')
    if #entries == tonumber(crowded) then return false end
    reply[2 * i] = entries
    found = found + #entries
  end
  if found >= want then break end
end

local escapes = {['%'] = '%25', [':'] = '%3A', ['{'] = '%7B', ['}'] = '%7D'} -- as in Store.key
local sub, gsub = string.sub, string.gsub
for i = 1, regions do
  local entries, keys = reply[2 * i], {}
  for j = 1, math.min(want, #entries) do
    keys[j] = beforeID .. gsub(sub(entries[j], idStart), '[%%:{}]', escapes) .. afterID
  end
  reply[2 * i + 1] = #keys > 0 and redis.call('MGET', unpack(keys)) or keys
end
return reply
