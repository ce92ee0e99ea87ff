-- The fourth argument is the new value.
if ttl == 'keep' then
  redis.call('SET', key, ARGV[4], 'KEEPTTL')
elseif ttl == 'never' then
  redis.call('SET', key, ARGV[4])
else
  redis.call('SET', key, ARGV[4], 'PX', ttl)
end
return 1
