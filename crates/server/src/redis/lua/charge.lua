-- Takes units from a client's window, and gives 0 or the seconds to wait. The index only counts open windows.
local window, index = KEYS[1], KEYS[2]
local cost, units, length, most = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3]), tonumber(ARGV[4])
local used = redis.call('GET', window)
if not used then
  local now = redis.call('TIME')[1]
  redis.call('ZREMRANGEBYSCORE', index, '-inf', now - length)
  if redis.call('ZCARD', index) >= most then
    return math.min(length, 60)
  end
  redis.call('ZADD', index, now, window)
  redis.call('EXPIRE', index, length)
  redis.call('SET', window, cost, 'EX', length)
elseif used + cost > units then
  return math.max(redis.call('TTL', window), 1)
else
  redis.call('INCRBY', window, cost)
end
return 0
