-- For each list in KEYS[2:], returns its floor, version and start followed by up to n
-- ids below before, oldest first, and renews it; or '' if it is not ready.
--
-- It fails on a server that is out of memory, whose lists are missing pushes.
local before, n, idle = ARGV[1], tonumber(ARGV[2]), ARGV[3]
local server, windows = currentServer(), {}
for i = 2, #KEYS do
  local key, window = KEYS[i], ''
  local list = readHeader(key)
  if list and list.ready == '1' and list.server == server then
    local to = before == '' and list.count or rank(key, list.count, before)
    window = list.floor .. list.version .. list.started .. readIDs(key, math.max(to - n, 0), to)
    call('PEXPIRE', key, idle)
  end
  windows[i - 1] = window
end
return windows
