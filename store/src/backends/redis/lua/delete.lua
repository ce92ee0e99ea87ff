-- ARGV: the version to delete, or '' for any but a tombstone's. Answers how many keys it deleted.
local key, version = KEYS[1], redis.pcall('GETRANGE', KEYS[1], '0', '7')
if ARGV[1] ~= '' then return version == ARGV[1] and redis.call('DEL', key) or 0 end
-- WAIT covers only this connection's writes. So where another may have made the delete or the
-- tombstone, this writes something that changes nothing.
if version == '\0\0\0\0\0\0\0\0' then
  redis.pcall('SETRANGE', key, '0', version)
  return 0
end
if redis.call('DEL', key) == 1 then return 1 end
redis.pcall('SET', key, '')
redis.call('DEL', key)
return 0
