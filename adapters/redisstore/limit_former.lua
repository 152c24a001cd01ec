-- Moves each missing key from its former name, if it is there. limit_keys.go explains the names.
--
-- The end of ARGV[1] lists where to look: a rule's number, where the id starts in a key,
-- the former id, and the pace that a value under it was written at. If a key is found
-- more than once, the last counts.
local anyMissing = false
for i = 1, #keys do
  anyMissing = anyMissing or not stored[i]
end

local moved -- the new values by position, once there are any
local formerAt = pricesAt + #keys * PRICE_BYTES
while anyMissing and formerAt <= #packed do
  local rule, idAt, id, paceAt = unpackAt('<Bhc13', packed, formerAt)
  formerAt = paceAt + 24

  local names, count = {}, 0
  for i = rule, #keys, ruleCount do
    if not stored[i] then
      count = count + 1
      names[count] = keys[i]:sub(1, idAt - 1) .. id
      if idAt > 0 then names[count] = names[count] .. keys[i]:sub(idAt + #id) end
    end
  end

  local values = count > 0 and redis.call('MGET', unpack(names))
  count = 0
  for i = rule, #keys, ruleCount do
    if not stored[i] then
      count = count + 1
      -- A key that two calls name is gone by the second, and has no expiry time.
      local expiresMillis = values[count] and redis.call('PEXPIRETIME', names[count])
      if expiresMillis and expiresMillis > 0 then
        moved = moved or {}
        moved[i] = values[count]:sub(1, 24) .. packed:sub(paceAt, formerAt - 1) .. values[count]:sub(25)
        redis.call('SET', keys[i], moved[i], 'PXAT', MILLIS_FORMAT:format(expiresMillis))
        redis.call('DEL', names[count])
      end
    end
  end
end
if moved then
  for i, value in pairs(moved) do stored[i] = value end
end

