-- Reads sessions, and slides their expiry by the rule of `Call::touch`.
-- ARGV, optional: the size from which a session is large; the touch interval in milliseconds.
-- Answers nil, the size of a large session, the record, or {record} after a touch. For several keys
-- it answers a list of those.
local answers, large, time = KEYS, (ARGV[1] or LARGE) + 0, nil
for i = 1, #answers do
  local key = answers[i]
  local record = redis.pcall('GET', key)
  local is_string = record and not record.err
  answers[i] = is_string and #record >= large and #record or record

  local flags = is_string and #record < large and record:byte(1) or 0
  if flags >= 64 and flags < 128 then
    -- Most loads need only the idle timeout. Reading the whole creation record takes a third longer.
    local idle, scale = 0, 1000
    for at = 7, 11 do
      local b = record:byte(at) or 0
      idle, scale = idle + b % 128 * scale, scale * 128
      if b < 128 then break end
    end
    if redis.call('PTTL', key) < idle then
      -- include record.lua

      -- The caller tells a damaged record from a newer one.
      local is_whole, map, life = pcall(creation, record)
      if is_whole and map and (not life or life > redis.call('PEXPIRETIME', key)) then
        time = time or now()
        local expiry = time + idle + math.min((ARGV[2] or TOUCH_INTERVAL) + 0, idle / 10)
        redis.call('PEXPIREAT', key, math.min(expiry, life or expiry))
        answers[i] = { record }
      end
    end
  end
end
if #answers == 1 then return answers[1] end
return answers
