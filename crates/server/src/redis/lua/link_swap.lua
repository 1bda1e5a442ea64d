-- Changes a link if its stamp is the expected one, and gives the shard's bytes; else gives nothing.
-- The new stamp passes too, so a swap whose answer was lost can be sent again.
local link, index, total = KEYS[1], KEYS[2], KEYS[3]
local key, expected, stamp, record, weight, due, part, bytes, channel = unpack(ARGV)
local old = redis.call('HMGET', link, 'stamp', 'weight')
if (old[1] or '') ~= expected and old[1] ~= stamp then
  return false
end
if part == 'none' then
  redis.call('UNLINK', link)
end
if record == '' then
  -- The stamp stays a while, to show whose swap ended the link.
  redis.call('HSET', link, 'stamp', stamp)
  redis.call('EXPIRE', link, due)
  redis.call('ZREM', index, key)
else
  redis.call('HSET', link, 'stamp', stamp, 'record', record, 'weight', weight)
  redis.call('PERSIST', link)
  redis.call('ZADD', index, due, key)
end
if tonumber(part) then
  redis.call('HSET', link, part, bytes)
end
if channel ~= '' then
  redis.call('PUBLISH', channel, key)
end
return redis.call('INCRBY', total, weight - (old[2] or 0))
