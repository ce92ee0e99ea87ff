-- The fourth argument is the new length, or '' if nothing moves. Then come three for each piece: its
-- offset; its bytes or ''; and for '', the range of the old value to copy, as 'first last'.
local pieces = {}
for i = 5, #ARGV, 3 do
  pieces[i] = ARGV[i + 1] ~= '' and ARGV[i + 1] or redis.call('GETRANGE', key, ARGV[i + 2]:match('(%d+) (%d+)'))
end
if ttl == 'keep' then
  ttl = redis.call('PTTL', key)
  if ttl == 0 then ttl = 1 elseif ttl < 0 then ttl = 'never' end
end
if ARGV[4] ~= '' then
  -- A full server refuses only a script's first write, so that must be one that it can refuse.
  redis.call('SETRANGE', key, '0', ARGV[1])
  -- A value that is made at its full length takes no spare memory, and no large string is joined here.
  redis.call('DEL', key)
  redis.call('SETRANGE', key, ARGV[4] - 1, ' ')
end
for i = 5, #ARGV, 3 do redis.call('SETRANGE', key, ARGV[i], pieces[i]) end
if ttl == 'never' then redis.call('PERSIST', key) else redis.call('PEXPIRE', key, ttl) end
return 1
