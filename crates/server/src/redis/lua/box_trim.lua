-- Drops a box's messages up to a seq, and gives the shard's bytes and boxes.
local box, index, total = KEYS[1], KEYS[2], KEYS[3]
local key, stale, overhead = unpack(ARGV)
local freed = 0
for _, member in ipairs(redis.call('ZRANGE', box, '-inf', stale, 'BYSCORE')) do
  freed = freed + #member - 16 + overhead
end
redis.call('ZREMRANGEBYSCORE', box, '-inf', stale)
local oldest = redis.call('ZRANGE', box, 0, 0)[1]
if oldest then
  redis.call('ZADD', index, oldest:sub(1, 16), key)
else
  redis.call('ZREM', index, key)
end
return {redis.call('DECRBY', total, freed), redis.call('ZCARD', index)}
