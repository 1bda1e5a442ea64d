-- The newest seq in a box, and the members that follow a cursor.
local box, after = KEYS[1], ARGV[1]
local newest = redis.call('ZRANGE', box, -1, -1)[1]
return {newest and tonumber(newest:sub(1, 16)) or 0, redis.call('ZRANGE', box, '(' .. after, '+inf', 'BYSCORE')}
