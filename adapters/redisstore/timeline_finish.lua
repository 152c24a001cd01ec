-- Merges ids, oldest first, into the unfinished list KEYS[1] and makes it ready. The
-- list keeps the server that began it, so one that met a failover is never read.
local key, token, ids, floor, idle = KEYS[1], ARGV[1], ARGV[2], ARGV[3], ARGV[4]
local l = header(key)
if not l or l.ready == '1' or l.token ~= token then return 0 end

local pushed = slots(key, 0, l.count)
if less(l.floor, floor) then l.floor = floor end
local first = 1
while first < #ids and not less(l.floor, ids:sub(first, first + 7)) do first = first + 8 end
l.ready = '1'
save(key, l, ids:sub(first))
for i = 1, #pushed, 8 do insert(key, pushed:sub(i, i + 7)) end
call('PEXPIRE', key, idle)
return 1
