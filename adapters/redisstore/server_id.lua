-- A server that restarts or takes over from its primary can have keys but lack their
-- latest writes. A server key tells a script that this has happened.
--
-- The key holds a number. Redis stores a number that it is sent, loads from disk or
-- gets from another node in the encoding 'int', and one that APPEND has touched as
-- 'raw'. So an APPEND that is not replicated leaves a flag in this server's memory
-- alone: no snapshot, append-only file, replica or moved slot has it.
--
-- The replication id would tell the same, but only INFO gives it, and the usual ACL
-- forbids INFO.

-- isSameServer reports whether this server's process wrote the key last.
local function isSameServer(key)
  return redis.call('OBJECT', 'ENCODING', key) == 'raw'
end

-- newServerID writes the time in microseconds to the key, and returns it. The SET is
-- replicated, which clears the flag on a former primary that is now a replica.
local function newServerID(key)
  local time = redis.call('TIME')
  local id = string.format('%s%06d', time[1], time[2])
  redis.call('SET', key, id)
  redis.set_repl(redis.REPL_NONE)
  redis.call('APPEND', key, '')
  redis.set_repl(redis.REPL_ALL)
  return id
end

-- serverID returns an id that stays the same for as long as the key's slot has lost
-- no write. It fails on a server that is out of memory, because SET does, even with NX.
local function serverID(key)
  local id = redis.call('SET', key, '0', 'NX', 'GET')
  if isSameServer(key) then return id end
  return newServerID(key)
end

