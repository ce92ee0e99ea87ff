-- Reads a session, and slides its expiry by the rule of `Call::touch`.
-- ARGV, optional: the size from which a session is large; the touch interval in milliseconds.
-- Answers nil, the size of a large session, the record, or {record} after a touch.
local key = KEYS[1]
local record = redis.pcall('GET', key)
if type(record) ~= 'string' then return record end
if #record >= (ARGV[1] and tonumber(ARGV[1]) or LARGE) then return #record end

-- Most loads end here: the timeout's bytes are the usual ones, and no touch is due. Defining the
-- functions below and parsing the record would take a quarter more time.
local ttl = redis.call('PTTL', key)
if ttl >= USUAL_IDLE and record:sub(7, 6 + #USUAL_IDLE_BYTES) == USUAL_IDLE_BYTES then
  return record
end

-- include record.lua

-- The caller tells a damaged record from a newer one.
local is_whole, _, idle, life = pcall(creation, record)
if not (is_whole and idle) or ttl >= idle then return record end

local expiry = now() + idle + math.min(tonumber(ARGV[2] or TOUCH_INTERVAL), idle / 10)
if life then
  expiry = math.min(expiry, life)
  if expiry <= redis.call('PEXPIRETIME', key) then return record end
end
redis.call('PEXPIREAT', key, expiry)
return { record }
