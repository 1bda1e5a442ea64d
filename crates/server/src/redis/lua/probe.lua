-- Refused, like every script here, by a replica and by a primary that has too few replicas.
return redis.call('INFO', 'replication')
