-- The rarer work on a budget: judging it by another limit than the one that last charged
-- it, and refunds. ratelimit's change.go explains the first. limit.lua calls
-- limitChanges only when it needs it, so other runs do not pay for making these functions.
local function limitChanges(algorithms)
  local pack, unpackAt = struct.pack, struct.unpack
  local TOKEN_BUCKET, SLIDING_WINDOW, LOG_ENTRY_BYTES = 0, 1, 16

  -- A bucket's times are a whole number and a fraction. Its pace is one token's time.
  local function add(whole, fraction, moreWhole, moreFraction, denominator)
    if fraction + moreFraction >= denominator then
      return whole + moreWhole + 1, fraction + moreFraction - denominator
    end
    return whole + moreWhole, fraction + moreFraction
  end

  -- Multiplies a token's time by doubling and adding, since a product would not be exact.
  local function timeOf(tokens, pace)
    local step, stepFraction, denominator = unpackAt('<ddd', pace)
    local whole, fraction = 0, 0
    while tokens > 0 do
      if tokens % 2 == 1 then
        whole, fraction = add(whole, fraction, step, stepFraction, denominator)
      end
      step, stepFraction = add(step, stepFraction, step, stepFraction, denominator)
      tokens = math.floor(tokens / 2)
    end
    return whole, fraction
  end

  local function debtOf(state)
    if state.time < state.now then return 0, 0 end
    return state.time - state.now, state.amount
  end

  -- Returns the fewest tokens whose time covers the debt. Rounding can put the quotient
  -- slightly too high, so the search starts below it.
  local function tokensSpent(state, pace)
    local debt, debtFraction = debtOf(state)
    local step, stepFraction, denominator = unpackAt('<ddd', pace)
    local quotient = (debt + debtFraction / denominator) / (step + stepFraction / denominator)
    local tokens = math.max(math.floor(quotient) - 1, 0)
    local whole, fraction = timeOf(tokens, pace)
    while whole < debt or (whole == debt and fraction < debtFraction) do
      tokens = tokens + 1
      whole, fraction = add(whole, fraction, step, stepFraction, denominator)
    end
    return tokens
  end

  -- Asks a window under the Per that last charged it, and the rule's Count.
  local function askWindow(rule, state, cost)
    local judge = rule.judge
    if state.otherPace then
      local per = unpackAt('<d', state.otherPace)
      judge = algorithms[rule.algorithm + 1](rule.burst, per)
    end
    return judge(state, cost, 0, false)
  end

  local changes = {}

  -- Returns the reply to a cost that is not charged, in terms of the state's own pace.
  function changes.ask(rule, state, cost)
    if rule.algorithm ~= TOKEN_BUCKET then return askWindow(rule, state, cost) end
    local debt, debtFraction = debtOf(state)
    return tokensSpent(state, state.otherPace) + cost <= rule.burst and 1 or 0, debt, debtFraction, 0
  end

  local function carryBucket(rule, state)
    local tokens = tokensSpent(state, state.otherPace)
    if tokens == 0 then
      state.time, state.amount = 0, 0
      return
    end
    -- The next token is due when only the time of the others is left, rounded up.
    local debt, debtFraction = debtOf(state)
    local others, othersFraction = timeOf(tokens - 1, state.otherPace)
    local wait, waitFraction = debt - others, 0
    if debtFraction > othersFraction then wait = wait + 1 end

    local step, stepFraction, denominator = unpackAt('<ddd', rule.pace)
    if step < wait then wait, waitFraction = step, stepFraction end
    others, othersFraction = timeOf(tokens - 1, rule.pace)
    state.time, state.amount = add(state.now + wait, waitFraction, others, othersFraction, denominator)
  end

  -- Rewrites a state for the rule's pace, keeping what is spent.
  function changes.carryOver(rule, state)
    if rule.algorithm == TOKEN_BUCKET then
      carryBucket(rule, state)
    else
      local _, used = askWindow(rule, state, 0)
      state.time, state.amount = state.now, used
      if rule.algorithm == SLIDING_WINDOW then state.log = used > 0 and pack('<dd', state.now, used) or '' end
    end
    state.otherPace = nil
  end

  local function refundBucket(state, pace, cost)
    local whole, fraction = timeOf(cost, pace)
    local _, _, denominator = unpackAt('<ddd', pace)
    state.time, state.amount = state.time - whole, state.amount - fraction
    if state.amount < 0 then
      state.time, state.amount = state.time - 1, state.amount + denominator
    end
    state.resetAt = state.time + 1
  end

  -- Takes the cost off the newest entries of the log.
  local function refundLog(state, cost)
    local last = #state.log - LOG_ENTRY_BYTES + 1
    local time, units = unpackAt('<dd', state.log, last)
    while units <= cost do
      cost = cost - units
      last = last - LOG_ENTRY_BYTES
      time, units = unpackAt('<dd', state.log, last)
    end
    state.log = state.log:sub(1, last - 1) .. pack('<dd', time, units - cost)
    state.time = time
  end

  -- Returns a reply only for the sake of its length.
  function changes.refund(rule, state, cost)
    local pace = state.otherPace or rule.pace
    local spent
    if rule.algorithm == TOKEN_BUCKET then
      spent = tokensSpent(state, pace)
    else
      spent = select(2, askWindow(rule, state, 0))
    end

    if cost >= spent then
      state.time, state.amount, state.log, state.resetAt = 0, 0, '', 0
    elseif rule.algorithm == TOKEN_BUCKET then
      refundBucket(state, pace, cost)
    else
      if rule.algorithm == SLIDING_WINDOW then refundLog(state, cost) end
      state.amount = state.amount - cost
      state.resetAt = state.time + unpackAt('<d', pace) -- a calendar's pace is 0
    end
    return 1, 0, 0, 0
  end

  return changes
end

