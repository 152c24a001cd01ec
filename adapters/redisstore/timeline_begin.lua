-- Replaces the list KEYS[2] with an unfinished one, unless another build is ahead.
local key = KEYS[2]
local token, version, started, cap, timeout = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local server = currentServer()
local list = readHeader(key)
if list and list.server == server then
  if list.token == token then return 1 end
  if list.ready == '0' and not less(list.version, version) then return 0 end
end
save(key, {
  cap = tonumber(cap), floor = ZERO_ID, version = version, started = started,
  token = token, server = server, ready = '0',
}, '')
call('PEXPIRE', key, timeout)
return 1
