-- commit stores an id's record, unless the stored one is newer. It returns false
-- if so, and otherwise the record of the position that it replaced, or ''.
--
-- The key holds the record and then that reply. A record has a random token, by
-- which a resent call knows its own write and gives the same reply.
local function commit(key, record, ttl, maxAhead, rememberRemovals)
  local isPosition, at, token = parseRecord(record)
  local stored = redis.call('GET', key)
  local storedAt = -math.huge
  local replaced = ''
  if stored then
    local wasPosition, storedToken
    wasPosition, storedAt, storedToken = parseRecord(stored)
    if storedToken == token then return stored:sub(#record + 1) end
    if wasPosition then replaced = stored:sub(1, #record) end
  end

  if isPosition then
    if at <= storedAt then return false end
    if ttl > 0 then
      redis.call('SET', key, record .. replaced, 'PXAT', math.max(at + ttl, 1))
    else
      redis.call('SET', key, record .. replaced)
    end
    return replaced
  end

  if at > now + maxAhead then
    at = now -- a wrong clock removes any position, and must not block later ones
  elseif replaced ~= '' and at < storedAt then
    return false
  end
  local afterTime = record:sub(10) -- the kind and the time take nine bytes
  local tombstone = 'R' .. struct.pack('>d', math.max(at, storedAt)) .. afterTime
  redis.call('SET', key, tombstone .. replaced, 'PX', rememberRemovals)
  return replaced
end
