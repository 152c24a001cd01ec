-- Replaces the list KEYS[2] with an unfinished one, unless another build is ahead.
local key, token, version, started, cap, timeout = KEYS[2], ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local server, l = currentServer(), header(key)
if l and l.server == server then
  if l.token == token then return 1 end
  if l.ready == '0' and not less(l.version, version) then return 0 end
end
save(key, {
  cap = tonumber(cap), floor = string.rep('\0', 8), version = version, started = started,
  token = token, server = server, ready = '0',
}, '')
call('PEXPIRE', key, timeout)
return 1
