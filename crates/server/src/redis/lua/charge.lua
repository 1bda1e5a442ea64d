-- Takes units from a client's window, and up to `ahead` more as the server's credit. Gives whether it did, the credit,
-- and the seconds until the window ends or to wait. The index only counts open windows.
local window, index = KEYS[1], KEYS[2]
local cost, units, length, most = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local ahead = tonumber(ARGV[5])
local used = tonumber(redis.call('GET', window))
if not used then
  local now = redis.call('TIME')[1]
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - length)
  if redis.call('ZCARD', index) >= most then
    return {0, 0, math.min(length, 60)}
  end
  redis.call('ZADD', index, now, window)
  redis.call('EXPIRE', index, length)
  redis.call('SET', window, cost, 'EX', length)
  return {1, 0, length}
end
local left, seconds = units - used - cost, math.max(redis.call('TTL', window), 1)
if left < 0 then
  return {0, 0, seconds}
end
-- None for a client that has used little, or has little left.
local credit = math.min(ahead, math.floor(math.min(used, left) / 16))
redis.call('INCRBY', window, cost + credit)
return {1, credit, seconds}
