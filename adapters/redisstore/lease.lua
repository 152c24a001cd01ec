-- Acquires or releases a lease. Returns 1 if the token holds it afterwards.
--
-- The used tokens are a sorted set, scored by the microsecond at which to forget each.
-- They are how an Acquire that arrives late, after its lease or its Release, is refused.
local holderKey, usedKey = KEYS[1], KEYS[2]
local token, leaseMillis = ARGV[1], tonumber(ARGV[2]) -- 0 to release
local rememberMillis, maxTokens = tonumber(ARGV[3]), tonumber(ARGV[4])

local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local holder = redis.call('GET', holderKey)

if leaseMillis == 0 then
  if holder == token then
    redis.call('DEL', holderKey)
  end
elseif holder then
  return holder == token and 1 or 0
elseif tonumber(redis.call('ZSCORE', usedKey, token) or 0) > now then
  return 0
else
  redis.call('SET', holderKey, token, 'PX', ARGV[2])
end

local forgetAt = now + (leaseMillis + rememberMillis) * 1000
redis.call('ZADD', usedKey, string.format('%.0f', forgetAt), token)
redis.call('ZREMRANGEBYRANK', usedKey, 0, -1 - maxTokens)
local lastForgetAt = redis.call('ZRANGE', usedKey, -1, -1, 'WITHSCORES')[2]
redis.call('PEXPIREAT', usedKey, string.format('%.0f', math.ceil(lastForgetAt / 1000)))
return leaseMillis > 0 and 1 or 0
