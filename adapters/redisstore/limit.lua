-- The plain form of the script that limit_read.lua begins, for every algorithm and operation.

-- Each algorithm is a function of a rule's constants that returns the function that
-- decides. That one takes a key's state, a price and whether to charge the price if it
-- fits, and returns the four numbers of the reply. A charge changes the state, and sets
-- state.resetAt to the time when the whole budget will be back, or to UNCHANGED.
local UNCHANGED = -1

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
    state.resetAt = age > 0 and UNCHANGED or state.time + per
    return 1, state.amount, age, 0
  end
end

-- state.log holds pairs of a time and the units charged then, oldest first. Their units
-- add up to state.amount, and the last one's time is state.time.
local function slidingWindow(count, per, sliceNumerator, sliceDenominator)
  local pack, unpackAt, LOG_ENTRY_BYTES = struct.pack, struct.unpack, 16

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

-- The day or month ends at state.time. Redis knows no time zones, so the client sends the
-- next two ends after the time `from`. The reply is the units used, and the time to the end.
local function calendar(count, from, firstEnd, secondEnd, clock)
  if clock < from or clock >= secondEnd then return nil end
  return function(state, cost, _, charge)
    local used, left = state.amount, state.time - state.now
    if left <= 0 then
      used, left = 0, 0
    end

    if used + cost > count then
      return 0, used, left, 0
    elseif not charge then
      return 1, used, left, 0
    end
    -- If the clock has stepped back behind both ends, the stored one stands.
    if state.now < firstEnd then
      state.time = firstEnd
    elseif state.now < secondEnd then
      state.time = secondEnd
    end
    state.amount = used + cost
    state.resetAt = state.time
    return 1, state.amount, state.time - state.now, 0
  end
end

local algorithms = { tokenBucket, slidingWindow, fixedWindow, calendar, calendar } -- in ratelimit's order
local rules, position = {}, rulesAt
for r = 1, ruleCount do
  local algorithm, a, b, c, d, pace
  algorithm, a, b, c, d, pace, position = unpackAt('<Bddddc24', packed, position)
  local judge = algorithms[algorithm + 1](a, b, c, d, clock)
  if not judge then return redis.error_reply('CLOCK ' .. time[1]) end -- see limit_calendar.go
  local burst = algorithm == TOKEN_BUCKET and d or a -- as the constants have it
  rules[r] = { judge = judge, pace = pace, algorithm = algorithm, burst = burst }
end

-- A take is charged to all rules or none. The first pass asks each rule, and charges the
-- last one if all have had room. The second pass then charges the others.
local passes = (operation == TAKE and ruleCount > 1) and 2 or 1
local states, reply, changes = {}, {}, nil
for call = 0, #keys - 1, ruleCount do
  local fits = true
  for pass = 1, passes do
    for r = 1, ruleCount + 1 - pass do
      local i, rule = call + r, rules[r]
      local state = states[keys[i]]
      if not state then
        local value, now, stateTime, amount, pace = stored[i], clock, 0, 0, rule.pace
        if value then
          now, stateTime, amount, pace = unpackAt('<dddc24', value)
          if now < clock then now = clock end -- a clock that steps back gains nothing
        end
        if rule.algorithm == SLIDING_WINDOW then
          local log = value and value:sub(STATE_BYTES + 1) or ''
          state = { now = now, time = stateTime, amount = amount, resetAt = false, log = log }
        else
          state = { now = now, time = stateTime, amount = amount, resetAt = false }
        end
        if pace ~= rule.pace then state.otherPace = pace end
        states[keys[i]] = state
      end

      local price, fraction, costAt = unpackAt('<dd', packed, pricesAt + (i - 1) * PRICE_BYTES)
      local charge = operation == TAKE and fits and (pass == 2 or r == ruleCount) and price + fraction > 0
      local allowed, a, b, c
      if operation == REFUND or state.otherPace then
        changes = changes or limitChanges(algorithms)
        local cost = unpackAt('<d', packed, costAt)
        if operation == REFUND then
          allowed, a, b, c = changes.refund(rule, state, cost)
        else
          allowed, a, b, c = changes.ask(rule, state, cost)
          if allowed == 1 and charge then changes.carryOver(rule, state) end
        end
      end
      if state.otherPace then
        reply[i] = pack('<ddddc24', allowed + 2, a, b, c, state.otherPace)
      else
        if operation ~= REFUND then allowed, a, b, c = rule.judge(state, price, fraction, charge) end
        reply[i] = pack('<dddd', allowed, a, b, c)
      end
      fits = fits and allowed == 1
    end
    if not fits then break end
  end
end

-- Redis refuses only a script's first write for want of memory, so this is all or nothing.
local lastResetAt, expiry -- keys often expire together, and printing a number is slow
for i = 1, #keys do
  local state = states[keys[i]]
  local resetAt = state.resetAt
  state.resetAt = false -- another call may name the same key
  if resetAt == 0 then
    redis.call('DEL', keys[i])
  elseif resetAt then
    local pace = state.otherPace or rules[(i - 1) % ruleCount + 1].pace
    local value = pack('<dddc24', state.now, state.time, state.amount, pace)
    if state.log then value = value .. state.log end
    if resetAt == UNCHANGED then
      redis.call('SET', keys[i], value, 'KEEPTTL')
    else
      if resetAt ~= lastResetAt then
        lastResetAt = resetAt
        expiry = MILLIS_FORMAT:format((resetAt - resetAt % 1000) / 1000 + 1)
      end
      redis.call('SET', keys[i], value, 'PXAT', expiry)
    end
  end
end
return table.concat(reply)
