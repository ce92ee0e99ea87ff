-- Merges a patch into a live session, whole or not at all.
-- ARGV: the deadline on this server's clock; the patch; and optionally the limit on the map's bytes,
-- a new creation record, and its time to live in milliseconds (empty for never).
-- Answers 1, 0 for no session, -1 for a conflict, -2 past the limit, or -3 for a record it cannot merge.
--
-- Calls, tables and substrings take most of the time, so it works on positions where it can.

-- include record.lua

local key, patch, new_creation, new_ttl = KEYS[1], ARGV[2], ARGV[4], ARGV[5]
if now() >= ARGV[1] + 0 then return redis.error_reply('LATE the deadline has passed') end
local record = redis.pcall('GET', key)
if not record then return 0 end
if record.err then return record end

-- A header's dictionary and count, and the position after it.
local function header(bytes, at)
  local first, dictionary, after = byte(bytes, at), '', at + 1
  if first % 64 >= 32 then dictionary, after = sub(bytes, after, at + 4), at + 5 end
  if first % 32 < 31 then return dictionary, first % 32, after end
  local more, after_count = varint(bytes, after)
  return dictionary, more + 31, after_count
end

-- Passes a name and then `frames` frames. Gives the name's first byte, the position after the name,
-- where the last frame starts, and the position after that.
local function pass(bytes, at, frames)
  local first, b = byte(bytes, at, at + 1)
  if first < 0x60 then
    at = at + 1
  else
    if first < 0x80 then at = at + 2
    elseif first < 0xA0 then at = at + 1 + ((first - 0x7F) * 5 + 7) / 8
    elseif first < 0xE0 then at = at + 1 + ((first - 0x9F) * 6 + 7) / 8
    elseif first < 0xFF then at = at + 1 + first - 0xE0
    else
      local more, after = varint(bytes, at + 1)
      at = after + more + 31
    end
    at = at - at % 1
    b = byte(bytes, at)
  end
  local after_name, last = at, at
  for i = 1, frames do
    if i > 1 then last, b = at, byte(bytes, at) end
    if b < 0x80 then at = at + 1
    elseif b < 0xFF then at = at + 1 + b - 0x7F
    else
      local more, after = varint(bytes, at + 1)
      at = after + more + 128
    end
  end
  return first, after_name, last, at
end

-- A refusal's code, or nil, the edits in order, and the indexes of their first and last items. An edit
-- is three items: it replaces the bytes from one position up to another with a text.
local function plan()
  local map = creation(record)
  if not map then return sub(record, 1, #TOMBSTONE) == TOMBSTONE and 0 or -3 end
  local dictionary, count, body = header(record, map)
  local patch_dictionary, unseen, at = header(patch, 1)
  if dictionary ~= patch_dictionary then return -3 end

  -- A change is its entry, or '' to remove; the frame that it requires, '' for absence, or false; and
  -- whether the record has it. `named` finds one by its name, and says which first bytes names have.
  local changes, named = {}, {}
  for i = 1, unseen do
    local operation = byte(patch, at)
    local sets, compares = operation % 2, operation >= 4 and 1 or 0
    local first, after_name, last, after = pass(patch, at + 1, compares + sets)
    local name = sub(patch, at + 1, after_name - 1)
    local requires = compares == 1 and sub(patch, after_name, (sets == 1 and last or after) - 1)
    local entry = sets == 1 and name .. sub(patch, last, after - 1) or ''
    local change = { entry, requires or operation >= 2 and '', false }
    changes[i], named[name], named[first], at = change, change, true, after
  end

  -- The first edit is kept for the header, and the nils make room for a second.
  local edits, n, size, new_count = { map, body, false, nil, nil, nil }, 3, #record - body + 1, count
  at = body
  for _ = 1, count do
    if unseen == 0 then break end
    local first, frame, _, after = pass(record, at, 1)
    if after > #record + 1 then return -3 end
    local change = named[first] and named[sub(record, at, frame - 1)]
    if change then
      local entry, requires = change[1], change[2]
      if change[3] then return -3 end
      if requires and requires ~= sub(record, frame, after - 1) then return -1 end
      if entry == '' then new_count = new_count - 1 end
      -- A change that sets what it requires only checks.
      if not (requires and entry == sub(record, at, after - 1)) then
        edits[n + 1], edits[n + 2], edits[n + 3], n = at, after, entry, n + 3
      end
      size, unseen, change[3] = size + #entry - (after - at), unseen - 1, true
    end
    at = after
  end
  for i = 1, #changes do
    local change = changes[i]
    if not change[3] then
      local entry, requires = change[1], change[2]
      if requires and requires ~= '' then return -1 end
      if entry ~= '' then
        edits[n + 1], edits[n + 2], edits[n + 3] = #record + 1, #record + 1, entry
        n, size, new_count = n + 3, size + #entry, new_count + 1
      end
    end
  end

  local head
  if new_count ~= count or new_creation then
    head = string.char((dictionary == '' and 64 or 96) + math.min(new_count, 31)) .. dictionary
    local more = new_count - 31
    while more >= 0 do
      head = head .. string.char(more < 128 and more or more % 128 + 128)
      more = more < 128 and -1 or math.floor(more / 128)
    end
    edits[1], edits[3] = new_creation and 1 or map, (new_creation or '') .. head
  end
  if size + (head and #head or body - map) > (ARGV[3] or MAX_BYTES) + 0 then return -2 end
  return nil, edits, head and 1 or 4, n
end

local is_whole, refusal, edits, first, last = pcall(plan)
if not is_whole then return -3 end
if refusal then return refusal end

local is_in_place = true
for i = first, last, 3 do is_in_place = is_in_place and #edits[i + 2] == edits[i + 1] - edits[i] end
if is_in_place then
  -- Replicas then get only the changed entries.
  for i = first, last, 3 do redis.call('SETRANGE', key, edits[i] - 1, edits[i + 2]) end
else
  local pieces, at = {}, 1
  for i = first, last, 3 do
    pieces[#pieces + 1] = sub(record, at, edits[i] - 1)
    pieces[#pieces + 1], at = edits[i + 2], edits[i + 1]
  end
  pieces[#pieces + 1] = sub(record, at)
  redis.call('SET', key, table.concat(pieces), 'KEEPTTL')
end

if new_ttl == '' then
  redis.call('PERSIST', key)
elseif new_ttl then
  redis.call('PEXPIRE', key, new_ttl)
end
return 1
