-- A whole Set, for a node that has every key. It takes the keys and arguments of
-- addEntry, and then the record's key and the record. It returns why the ping was
-- refused, or 'added', or the record of a replaced position in another cell.
local points, ends, recordKey = KEYS[1], KEYS[2], KEYS[5]
local entry, ttl, record = ARGV[1], tonumber(ARGV[5]), ARGV[8]
local id = entry:sub(#record + 1)

local result = addEntry()
if result ~= 'added' then return result end

local replaced = commit(recordKey, record, ttl)
if not replaced then
  deleteEntry(points, ends, entry)
  return 'stale'
end
if replaced == '' or deleteEntry(points, ends, replaced .. id) then return 'added' end
return replaced
