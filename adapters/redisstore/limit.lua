-- Decides a batch of takes under one policy, in order, at one instant. However many
-- takes name a key, it is read once and written at most once.
--
-- KEYS     for each take, one key for each rule
-- ARGV[1]  for each rule: its algorithm and four constants
-- ARGV[2]  for each of KEYS: the price, as a whole number and a fraction
-- Returns  for each of KEYS: 1 if the rule had room or else 0, and three numbers
--
-- Numbers are sent and stored as little-endian doubles, and times are microseconds.
-- limit_rule.go keeps every number whole and below 2^53, so the arithmetic is exact.
--
-- A key holds the time of its last charge, and then its algorithm's state: a time, an
-- amount and, for a sliding window, a log.
local pack, unpackAt = struct.pack, struct.unpack
local RULE_BYTES, PRICE_BYTES, STATE_BYTES, LOG_ENTRY_BYTES = 40, 16, 24, 16

-- Each algorithm is a function of a rule's constants that returns the function that
-- decides. That one takes a key's state, a price and whether to charge the price if it
-- fits, and returns the four numbers of the reply. A charge changes the state, and sets
-- state.resetAt to the time when the whole budget will be back.

-- The bucket is full at state.time + state.amount/denominator, and the debt is how far
-- off that is. The reply is the debt. limit_bucket.go has an example.
local function tokenBucket(denominator, maxDebt, maxDebtFraction)
  return function(state, price, priceFraction, charge)
    local debt, debtFraction = state.time - state.now, state.amount
    if debt < 0 then
      debt, debtFraction = 0, 0
    end
    local newDebt, newFraction = debt + price, debtFraction + priceFraction
    if newFraction >= denominator then
      newDebt, newFraction = newDebt + 1, newFraction - denominator
    end

    if newDebt > maxDebt or (newDebt == maxDebt and newFraction > maxDebtFraction) then
      return 0, debt, debtFraction, 0
    elseif not charge then
      return 1, debt, debtFraction, 0
    end
    state.time = state.now + newDebt
    state.amount = newFraction
    state.resetAt = state.time + 1
    return 1, newDebt, newFraction, 0
  end
end

-- Both windows reply with the units used, the age of the newest charge, and the age of
-- the charge that must expire before a denied take fits.

-- The window opened at state.time, and state.amount units are used.
local function fixedWindow(count, per)
  return function(state, cost, _, charge)
    local used, age = state.amount, state.now - state.time
    if used == 0 or age >= per then
      used, age = 0, 0
    end

    if used + cost > count then
      return 0, used, age, age
    elseif not charge then
      return 1, used, age, 0
    end
    state.time = state.now - age
    state.amount = used + cost
    state.resetAt = state.time + per
    return 1, state.amount, age, 0
  end
end

-- state.log holds pairs of a time and the units charged then, oldest first. Their units
-- add up to state.amount, and the last one's time is state.time.
local function slidingWindow(count, per, sliceNumerator, sliceDenominator)
  -- Reports whether time is in the same slice as now. Both sides of the comparison are
  -- multiplied by the denominator, to keep them whole.
  local function inSameSlice(time, now)
    local sinceSliceBegan = math.fmod(math.fmod(now, sliceNumerator) * sliceDenominator, sliceNumerator)
    return (now - time) * sliceDenominator <= sinceSliceBegan
  end

  return function(state, cost, _, charge)
    local now, log, used = state.now, state.log, state.amount
    local oldest = 1 -- the position of the oldest entry that has not expired
    while used > 0 do
      local time, units = unpackAt('<dd', log, oldest)
      if now - time < per then break end
      used = used - units
      oldest = oldest + LOG_ENTRY_BYTES
    end

    local excess = used + cost - count
    if excess > 0 then
      local position, time, units = oldest, 0, 0
      while excess > 0 do
        time, units, position = unpackAt('<dd', log, position)
        excess = excess - units
      end
      return 0, used, now - state.time, now - time
    elseif not charge then
      return 1, used, now - state.time, 0
    end

    if used > 0 and inSameSlice(state.time, now) then
      local last = #log - LOG_ENTRY_BYTES + 1
      local _, lastUnits = unpackAt('<dd', log, last)
      state.log = log:sub(oldest, last - 1) .. pack('<dd', now, lastUnits + cost)
    else
      state.log = log:sub(oldest) .. pack('<dd', now, cost)
    end
    state.time = now
    state.amount = used + cost
    state.resetAt = now + per
    return 1, state.amount, 0, 0
  end
end

local algorithms = { [0] = tokenBucket, slidingWindow, fixedWindow } -- as ratelimit numbers them
local rules = {}
for position = 1, #ARGV[1], RULE_BYTES do
  local algorithm, a, b, c, d = unpackAt('<ddddd', ARGV[1], position)
  rules[#rules + 1] = algorithms[algorithm](a, b, c, d)
end

local time = redis.call('TIME')
local clock = time[1] * 1e6 + time[2]
local keys, prices, stored = KEYS, ARGV[2], redis.call('MGET', unpack(KEYS))
local states, reply = {}, {}

-- Judges keys[i] by a rule, and returns whether there was room.
local function decide(i, rule, charge)
  local state = states[keys[i]]
  if not state then
    state = { now = clock, time = 0, amount = 0, log = '', resetAt = false }
    local value = stored[i]
    if value then
      local lastCharged
      lastCharged, state.time, state.amount = unpackAt('<ddd', value)
      if lastCharged > clock then state.now = lastCharged end -- a clock that steps back gains nothing
      if #value > STATE_BYTES then state.log = value:sub(STATE_BYTES + 1) end
    end
    states[keys[i]] = state
  end
  local price, fraction = unpackAt('<dd', prices, (i - 1) * PRICE_BYTES + 1)
  local allowed, a, b, c = rule(state, price, fraction, charge and price + fraction > 0)
  reply[i] = pack('<dddd', allowed, a, b, c)
  return allowed == 1
end

for take = 0, #keys - 1, #rules do
  local fits = true
  if #rules > 1 then -- ask every rule before charging any
    for r = 1, #rules do
      fits = decide(take + r, rules[r], false) and fits
    end
  end
  if fits then
    for r = 1, #rules do
      decide(take + r, rules[r], true)
    end
  end
end

-- Redis refuses only a script's first write for want of memory, so this is all or nothing.
for key, state in pairs(states) do
  if state.resetAt then
    local value = pack('<ddd', state.now, state.time, state.amount) .. state.log
    local expiresMillis = math.floor(state.resetAt / 1000) + 1
    -- %d may take only 32 bits, so the time goes in two parts. %.0f would be slower.
    local low = expiresMillis % 1e9
    redis.call('SET', key, value, 'PXAT', string.format('%d%09d', (expiresMillis - low) / 1e9, low))
  end
end
return table.concat(reply)
