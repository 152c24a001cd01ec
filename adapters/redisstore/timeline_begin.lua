-- Replaces the list KEYS[2] with an unfinished one, unless another build is ahead or has just finished.
local key = KEYS[2]
local token, version, started, cap, timeout = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local keepSince = tonumber(ARGV[6]) -- Unix milliseconds, or nil to replace any ready list
local server = currentServer()
local list = readHeader(key)
if list and list.server == server then
  if list.token == token then return 1 end
  if list.ready == '0' and not less(list.version, version) then return 0 end
  if keepSince and list.version == version then
    local high, low = unpack('>i4I4', list.started)
    if high * 2 ^ 32 + low >= keepSince then return 0 end
  end
end
save(key, {
  cap = tonumber(cap), floor = ZERO_ID, version = version, started = started,
  token = token, server = server, ready = '0',
}, '')
call('PEXPIRE', key, timeout)
return 1
