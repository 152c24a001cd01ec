-- This is limit.lua, tuned for the usual batch: takes from one token bucket. In Lua most
-- of a short script's time goes on making functions and tables, and this makes none for a
-- rule or a key. A key's state stays packed, in the form in which it is stored.
--
-- For takes of the keys a, b and a, the third reads what the first left in charged[a],
-- and then a and b are each written once. At a key that was charged under another pace
-- it gives up, having written nothing, and limit.lua decides the whole batch.
if operation == TAKE and ruleCount == 1 and packed:byte(rulesAt) == TOKEN_BUCKET then
  local denominator, maxDebt, maxDebtFraction, _, pace = unpackAt('<ddddc24', packed, rulesAt + 1)
  local reply, charged, fullAts = {}, {}, {}
  for i = 1, #keys do
    local now, debt, debtFraction = clock, 0, 0
    local value = charged[keys[i]] or stored[i]
    if value then
      local lastCharged, fullAt, fraction, storedPace = unpackAt('<dddc24', value)
      if storedPace ~= pace then break end
      if lastCharged > now then now = lastCharged end
      if fullAt >= now then debt, debtFraction = fullAt - now, fraction end
    end

    local price, priceFraction = unpackAt('<dd', packed, pricesAt + (i - 1) * PRICE_BYTES)
    local newDebt, newFraction = debt + price, debtFraction + priceFraction
    if newFraction >= denominator then
      newDebt, newFraction = newDebt + 1, newFraction - denominator
    end
    if newDebt > maxDebt or (newDebt == maxDebt and newFraction > maxDebtFraction) then
      reply[i] = pack('<dddd', 0, debt, debtFraction, 0)
    else
      reply[i] = pack('<dddd', 1, newDebt, newFraction, 0)
      if price + priceFraction > 0 then
        charged[keys[i]] = pack('<dddc24', now, now + newDebt, newFraction, pace)
        fullAts[keys[i]] = now + newDebt + 1
      end
    end
  end

  if #reply == #keys then
    local lastMillis, expiry -- new keys all expire together, so the text is often the same
    for key, fullAt in pairs(fullAts) do
      local millis = (fullAt - fullAt % 1000) / 1000 + 1
      if millis ~= lastMillis then lastMillis, expiry = millis, MILLIS_FORMAT:format(millis) end
      redis.call('SET', key, charged[key], 'PXAT', expiry)
    end
    return table.concat(reply)
  end
end

