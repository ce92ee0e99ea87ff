-- Ends a session.
-- ARGV, optional: a tombstone; its life in milliseconds; the SHA-1 that the record must have, or ''.
-- Answers 1 if it ended a session, otherwise 0.
local key, tombstone, life, required = KEYS[1], ARGV[1], ARGV[2], ARGV[3] or ''
local record = redis.pcall('GET', key)
local is_string = type(record) == 'string'
if is_string and record:sub(1, #TOMBSTONE) == TOMBSTONE then return 0 end
if required ~= '' and not (is_string and redis.sha1hex(record) == required) then return 0 end
if tombstone then
  redis.call('SET', key, tombstone, 'PX', life)
elseif record then
  redis.call('DEL', key)
end
return record and 1 or 0
