-- The operations on a shard's open and sealed hashes, which counter_hash.go describes.
-- ARGV[1] names the operation.
local open, sealed = KEYS[1], KEYS[2]
local operations = {}

local MINUS = '\0-\0'

-- readFields returns the value of each key in ARGV[2:], with a prefix before it.
local function readFields(hash, prefix)
  if prefix == '' then return redis.call('HMGET', hash, unpack(ARGV, 2)) end
  local fields = {}
  for i = 2, #ARGV do fields[i - 1] = prefix .. ARGV[i] end
  return redis.call('HMGET', hash, unpack(fields))
end

-- readHash returns the hash's epochs and then two lists for each: what was added to the
-- keys, and what was subtracted. The second is empty if the hash has no subtractions.
local function readHash(hash)
  local found = redis.call('HMGET', hash, '', MINUS)
  local epochs, hasSubtractions = found[1], found[2]
  if not epochs then return {} end
  local reply = { epochs }
  local _, laterEpochs = epochs:gsub('\n', '')
  for index = 0, laterEpochs do
    local prefix = index == 0 and '' or '\0' .. index .. '\0'
    reply[#reply + 1] = readFields(hash, prefix)
    reply[#reply + 1] = hasSubtractions and readFields(hash, prefix .. MINUS) or {}
  end
  return reply
end

function operations.read()
  return { readHash(open), readHash(sealed) }
end

-- scan returns a page of the sealed hash from the cursor ARGV[2]: fields and values,
-- and then the epochs, the size of the hash and the next cursor.
function operations.scan()
  local epochs = redis.call('HGET', sealed, '')
  if not epochs then return {} end
  local page = redis.call('HSCAN', sealed, ARGV[2], 'COUNT', 2000)
  local reply = page[2]
  reply[#reply + 1] = epochs
  reply[#reply + 1] = tostring(redis.call('HLEN', sealed))
  reply[#reply + 1] = page[1]
  return reply
end

function operations.seal()
  if redis.call('EXISTS', open) == 1 then redis.call('RENAMENX', open, sealed) end
  return 1
end

-- drop blanks the line of the epoch ARGV[2], and deletes the hash with its last epoch.
function operations.drop()
  local epochs = redis.call('HGET', sealed, '')
  if not epochs then return 1 end
  local remaining = epochs:gsub('[^\n]+', { [ARGV[2]] = '' })
  if not remaining:find('[^\n]') then
    redis.call('UNLINK', sealed)
  elseif remaining ~= epochs then
    -- A server out of memory lets a script go on once it has written, and allows HDEL.
    redis.call('HDEL', sealed, '')
    redis.call('HSET', sealed, '', remaining)
  end
  return 1
end

return operations[ARGV[1]]()
