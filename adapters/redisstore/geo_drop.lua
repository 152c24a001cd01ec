-- Deletes the given entries from a cell, at once or after a grace period in
-- milliseconds. It also deletes some entries whose time is up.
local points, ends, grace = KEYS[1], KEYS[2], tonumber(ARGV[1])

for i = 2, #ARGV do
  local entry = ARGV[i]
  if grace == 0 then
    deleteEntry(points, ends, entry)
  elseif redis.call('ZSCORE', points, entry) then
    redis.call('ZADD', ends, 'LT', now + grace, entry) -- LT keeps an earlier end
  end
end
sweep(points, ends)
return 'dropped'
