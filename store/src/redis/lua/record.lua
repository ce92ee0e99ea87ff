-- Reading a stored record. A position counts from 1, and reading past the end raises an error.
local byte, sub = string.byte, string.sub

-- The number at `at`, and the position after it.
local function varint(bytes, at)
  local value, scale = 0, 1
  for i = at, at + 4 do
    local b = byte(bytes, i)
    value, scale = value + b % 128 * scale, scale * 128
    if b < 128 then return value, i + 1 end
  end
  error('long varint')
end

-- Where the map starts, and the end of life in milliseconds if there is one.
-- Nothing for a tombstone, or a record of a later version.
local function creation(record)
  local flags, a, b, c, d, e = byte(record, 1, 6)
  if flags >= 128 then return end
  local at, life, _ = 7, nil, nil
  if flags >= 64 then _, at = varint(record, at) end
  if flags % 64 >= 32 then
    life, at = varint(record, at)
    life = life * 1000 + ((((flags % 32 * 256 + a) * 256 + b) * 256 + c) * 256 + d) * 256 + e
  end
  local header = byte(record, at)
  if header >= 64 and header < 128 then return at, life end
end

local function now()
  local time = redis.call('TIME')
  local micros = time[2] + 0
  return time[1] * 1000 + (micros - micros % 1000) / 1000
end
