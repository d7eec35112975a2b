-- Settles and leases tokens of one calendar period of a shared quota, atomically. The key names the period.
local limit, owed, wanted = tonumber(ARGV[1]), tonumber(ARGV[2]), tonumber(ARGV[3])
local leastSpent, keepMillis = tonumber(ARGV[4]), ARGV[5]

local was = redis.call('HMGET', KEYS[1], 'spent')
local spent = math.min(math.max(leastSpent, (was[1] or 0) + owed), 2 ^ 62)
local granted = math.max(0, math.min(wanted, limit - spent, 2 ^ 53))
spent = spent + granted

redis.call('HSET', KEYS[1], 'spent', spent)
redis.call('PEXPIRE', KEYS[1], keepMillis)
return {granted, spent}
