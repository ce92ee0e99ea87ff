-- Merges a patch into a live session, whole or not at all.
-- ARGV: the deadline on this server's clock; the patch; and optionally the limit on the map's bytes,
-- a new creation record, and its time to live in milliseconds (empty for never).
-- Answers 1, 0 for no session, -1 for a conflict, -2 past the limit, or -3 for a record it cannot merge.

-- include record.lua

local key, patch, new_creation, new_ttl = KEYS[1], ARGV[2], ARGV[4], ARGV[5]
if now() >= tonumber(ARGV[1]) then return redis.error_reply('LATE the deadline has passed') end
local record = redis.pcall('GET', key)
if type(record) == 'table' then return record end
if not record or sub(record, 1, #TOMBSTONE) == TOMBSTONE then return 0 end

-- A header's dictionary and count, and the position after it.
local function header(bytes, at)
  local first = byte(bytes, at)
  local after = first % 64 >= 32 and at + 5 or at + 1
  local dictionary, count = sub(bytes, at + 1, after - 1), first % 32
  if count < 31 then return dictionary, count, after end
  count, after = varint(bytes, after)
  return dictionary, count + 31, after
end

local function write_header(dictionary, count)
  local text = string.char((dictionary == '' and 64 or 96) + math.min(count, 31)) .. dictionary
  if count < 31 then return text end
  count = count - 31
  while count >= 128 do
    text, count = text .. string.char(count % 128 + 128), math.floor(count / 128)
  end
  return text .. string.char(count)
end

local function after_name(bytes, at)
  local first = byte(bytes, at)
  if first < 0x60 then return at + 1 end
  if first < 0x80 then return at + 2 end
  if first < 0xA0 then return at + 1 + math.ceil((first - 0x7F) * 5 / 8) end
  if first < 0xE0 then return at + 1 + math.ceil((first - 0x9F) * 6 / 8) end
  if first < 0xFF then return at + 1 + first - 0xE0 end
  local length, after = varint(bytes, at + 1)
  return after + length + 31
end

local function after_frame(bytes, at)
  local first = byte(bytes, at)
  if first < 0x80 then return at + 1 end
  if first < 0xFF then return at + 1 + first - 0x7F end
  local length, after = varint(bytes, at + 1)
  return after + length + 128
end

-- The patch's dictionary, and its changes both in order and by name. A change `requires` a frame,
-- or '' for absence; its `entry` is '' to remove.
local function read_patch()
  local dictionary, count, at = header(patch, 1)
  local function take(after)
    local from = at
    at = after(patch, from)
    return sub(patch, from, at - 1)
  end
  local changes = {}
  for i = 1, count do
    local operation = byte(patch, at)
    at = at + 1
    local name, change = take(after_name), {}
    change.requires = operation >= 4 and take(after_frame) or operation >= 2 and ''
    change.entry = operation % 2 == 1 and name .. take(after_frame) or ''
    changes[i], changes[name] = change, change
  end
  return dictionary, changes
end

-- A refusal's code, or nil and the edits: each replaces the bytes from one position up to another.
local function plan()
  local map = creation(record)
  local dictionary, count, body = header(record, map)
  local patch_dictionary, changes = read_patch()
  if dictionary ~= patch_dictionary then return -3 end

  local edits, at, unseen, new_count = { { 1, body } }, body, #changes, count
  for _ = 1, count do
    if unseen == 0 then break end
    local frame = after_name(record, at)
    local after, change = after_frame(record, frame), changes[sub(record, at, frame - 1)]
    if after > #record + 1 or change and change.is_seen then return -3 end
    if change then
      if change.requires and change.requires ~= sub(record, frame, after - 1) then return -1 end
      if change.entry == '' then new_count = new_count - 1 end
      edits[#edits + 1], change.is_seen, unseen = { at, after, change.entry }, true, unseen - 1
    end
    at = after
  end
  for _, change in ipairs(changes) do
    if not change.is_seen then
      if change.requires and change.requires ~= '' then return -1 end
      if change.entry ~= '' then
        edits[#edits + 1], new_count = { #record + 1, #record + 1, change.entry }, new_count + 1
      end
    end
  end

  local metadata = new_creation or sub(record, 1, map - 1)
  edits[1][3] = metadata .. write_header(dictionary, new_count)
  local size = #record - #metadata
  for _, edit in ipairs(edits) do size = size + #edit[3] - (edit[2] - edit[1]) end
  if size > tonumber(ARGV[3] or MAX_BYTES) then return -2 end
  return nil, edits
end

local is_whole, refusal, edits = pcall(plan)
if not is_whole then return -3 end
if refusal then return refusal end

local is_in_place = true
for _, edit in ipairs(edits) do is_in_place = is_in_place and #edit[3] == edit[2] - edit[1] end
if is_in_place then
  -- Replicas then get only the changed entries.
  for _, edit in ipairs(edits) do
    if edit[3] ~= sub(record, edit[1], edit[2] - 1) then
      redis.call('SETRANGE', key, edit[1] - 1, edit[3])
    end
  end
else
  local pieces, at = {}, 1
  for i, edit in ipairs(edits) do
    pieces[2 * i - 1], pieces[2 * i], at = sub(record, at, edit[1] - 1), edit[3], edit[2]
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
