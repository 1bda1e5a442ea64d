-- A shard's bytes, the size of its index, and the keys in it that are due for a sweep.
local index, total = KEYS[1], KEYS[2]
local now, limit = ARGV[1], ARGV[2]
local due = redis.call('ZRANGE', index, '-inf', now, 'BYSCORE', 'LIMIT', 0, limit)
return {tonumber(redis.call('GET', total)) or 0, redis.call('ZCARD', index), due}
