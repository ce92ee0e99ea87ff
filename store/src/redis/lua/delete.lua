-- Ends a session. A tombstone is an empty string.
-- ARGV: the tombstone's life in milliseconds, and the SHA-1 that the record must have; each may be empty.
-- Answers 1 if it ended a session, otherwise 0.
local key, tombstone, required = KEYS[1], ARGV[1], ARGV[2]
local record = redis.pcall('GET', key)
if required ~= '' and (type(record) ~= 'string' or redis.sha1hex(record) ~= required) then
  return 0
end
local is_live = record and record ~= ''
if tombstone ~= '' then
  redis.call('SET', key, '', 'PX', tombstone)
elseif is_live then
  redis.call('DEL', key)
end
return is_live and 1 or 0
