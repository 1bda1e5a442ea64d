-- A link's stamp and record, and the given part of its body unless that is over the limit.
local link, part, limit = KEYS[1], ARGV[1], tonumber(ARGV[2])
local fits = redis.call('HSTRLEN', link, part) <= limit
return redis.call('HMGET', link, 'stamp', 'record', fits and part or 'none')
