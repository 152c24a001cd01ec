-- Keeps the Set with the given token from committing, unless it already has. It
-- returns 1 if that Set's entry can now never be the id's position.
local recordKey, abortedKey, token, ttl = KEYS[1], KEYS[2], ARGV[1], ARGV[2]

local stored = redis.call('GET', recordKey)
if stored then
  local _, _, storedToken = parseRecord(stored)
  if storedToken == token then return 0 end
end
redis.call('SET', abortedKey, 1, 'PX', ttl)
return 1
