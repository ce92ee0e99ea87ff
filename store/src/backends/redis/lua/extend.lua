-- ARGV: the version; the time to live in milliseconds. Answers whether the version is the same.
if redis.call('GETRANGE', KEYS[1], '0', '7') ~= ARGV[1] then return 0 end
redis.call('PEXPIRE', KEYS[1], ARGV[2], 'GT')
return 1
