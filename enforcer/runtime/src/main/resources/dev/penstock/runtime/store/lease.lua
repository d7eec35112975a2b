-- Settles and leases tokens of one shared bucket, atomically. Times are the store's own, in microseconds.
local burst, owed, wanted = tonumber(ARGV[3]), tonumber(ARGV[4]), tonumber(ARGV[5])
local rate = tonumber(ARGV[1]) * 1000 / tonumber(ARGV[2])
local maxDebt = tonumber(ARGV[6]) / 1000 * rate
local leastSpent = tonumber(ARGV[7]) / 1000 * rate
local time = redis.call('TIME')
local now = time[1] * 1000000 + time[2]

local spent = 0
local was = redis.call('HMGET', KEYS[1], 'spent', 'at', 'rate', 'burst')
if was[1] then
  spent = math.max(0, was[1] - math.max(0, now - was[2]) * was[3])
  -- A smaller burst makes no new debt, beyond what the largest of the limit's tiers can spend.
  spent = math.min(spent, ARGV[8] + math.max(0, spent - was[4]))
end
spent = math.min(math.max(leastSpent, spent + owed), burst + maxDebt)
local granted = math.max(0, math.min(wanted, math.floor(burst - spent), 2 ^ 53))
spent = spent + granted

-- A bucket that is full says nothing, so its key expires then.
local untilFull = math.min(math.floor(spent / rate), 2 ^ 52)
redis.call('HSET', KEYS[1], 'spent', spent, 'at', now, 'rate', rate, 'burst', burst)
redis.call('PEXPIRE', KEYS[1], math.floor(untilFull / 1000) + 1000)
return {granted, untilFull}
