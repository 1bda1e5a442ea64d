-- Changes a link if its stamp is the expected one, and gives the shard's bytes; else gives nothing.
-- The new stamp passes too, so a swap whose answer was lost can be sent again.
local link, index, total = KEYS[1], KEYS[2], KEYS[3]
local key, expected, stamp, body, weight, due, channel = unpack(ARGV)
local old = redis.call('HMGET', link, 'stamp', 'weight')
if (old[1] or '') ~= expected and old[1] ~= stamp then
  return false
end
if old[1] and body == 'clear' then
  redis.call('UNLINK', link)
end
-- The other arguments are fields and their values.
redis.call('HSET', link, 'stamp', stamp, unpack(ARGV, 8))
if weight == '0' then
  -- The stamp stays a while, to show whose swap ended the link.
  redis.call('EXPIRE', link, due)
  redis.call('ZREM', index, key)
else
  redis.call('ZADD', index, due, key)
end
if channel ~= '' then
  redis.call('PUBLISH', channel, key)
end
return redis.call('INCRBY', total, weight - (old[2] or 0))
