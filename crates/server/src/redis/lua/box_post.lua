-- Gives the new seq, or 0 where there is no room, and the shard's bytes and boxes.
-- A member is its seq in 16 digits and then its text. The index holds each box's oldest seq.
local box, index, total = KEYS[1], KEYS[2], KEYS[3]
local key, text, now, overhead, most, free_bytes, free_boxes, channel = unpack(ARGV)
local count = redis.call('ZCARD', box)
local growth = #text + overhead
local is_full = count >= tonumber(most)
if is_full then
  growth = growth - (#redis.call('ZRANGE', box, 0, 0)[1] - 16 + overhead)
end
local seq = 0
if growth <= tonumber(free_bytes) and (count > 0 or free_boxes ~= '0') then
  local newest = redis.call('ZRANGE', box, -1, -1)[1]
  seq = math.max(tonumber(now), newest and newest:sub(1, 16) + 1 or 0)
  redis.call('ZADD', box, seq, string.format('%016.0f', seq) .. text)
  if is_full then
    redis.call('ZREMRANGEBYRANK', box, 0, 0)
  end
  redis.call('ZADD', index, 'NX', seq, key)
  redis.call('INCRBY', total, growth)
  redis.call('PUBLISH', channel, key)
end
return {seq, tonumber(redis.call('GET', total)) or 0, redis.call('ZCARD', index)}
