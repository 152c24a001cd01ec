-- Merges ids, oldest first, into the unfinished list KEYS[1] and makes it ready. The
-- list keeps the server that began it, so one that met a failover is never read.
local key, token, ids, floor, idle = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local list = readHeader(key)
if not list or list.ready == '1' or list.token ~= token then return 0 end

local pushed = readIDs(key, 0, list.count)
if less(list.floor, floor) then list.floor = floor end
local first = 1 -- the position of the first id above the floor
while first < #ids and not less(list.floor, ids:sub(first, first + 7)) do first = first + 8 end
list.ready = '1'
save(key, list, ids:sub(first))
for i = 1, #pushed, 8 do insert(key, pushed:sub(i, i + 7)) end
call('PEXPIRE', key, idle)
return 1
