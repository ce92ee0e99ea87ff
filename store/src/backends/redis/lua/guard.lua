-- Starts both kinds of swap. A value is 8 bytes of version, then a record that means nothing here.
-- ARGV: the version to replace; the deadline on this server's clock, or ''; the time to live in
-- milliseconds, or 'keep' or 'never'. Answers 1, or else the newer value's start and time to live.
local key, ttl = KEYS[1], ARGV[3]
if redis.call('GETRANGE', key, '0', '7') ~= ARGV[1] then
  return { redis.call('GETRANGE', key, '0', '65535'), redis.call('PTTL', key) }
end
if ARGV[2] ~= '' then
  local time = redis.call('TIME')
  if time[1] * 1000 + time[2] / 1000 >= ARGV[2] + 0 then return redis.error_reply('LATE the deadline has passed') end
end
