-- For wrk: goes round 1,000 tenants. The one argument is the pause between requests, in ms.
local requests, sent = {}, 0

function init(args)
  for tenant = 1, 1000 do
    requests[tenant] = wrk.format("GET", nil, {["X-Tenant"] = "tenant-" .. tenant})
  end
  local pause = tonumber(args[1])
  if pause > 0 then delay = function() return pause end end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
