-- Adds the id ARGV[1] to each list in KEYS that exists. Nearly always the id is the
-- newest and a slot is free, which takes three small commands.
local id = ARGV[1]
local high, low = unpack('>I4I4', id)
for _, key in ipairs(KEYS) do
  local head = call('GETRANGE', key, '0', '15')
  if head ~= '' then
    local count, topHigh, topLow, room = unpack('>I4I4I4I4', head)
    if count < room and (high > topHigh or (high == topHigh and low > topLow)) then
      -- Redis would print a number as a float, which is slower than %d.
      call('SETRANGE', key, string.format('%d', HEADER_BYTES + 8 * count), id)
      call('SETRANGE', key, '0', pack('>I4c8', count + 1, id))
    else
      insert(key, id)
    end
  end
end
return 1
