-- Counts requests by route. metrics.go turns the counts into Prometheus text.
--
-- A worker counts in its own memory, and adds that to the shared counts each second.

local cjson = require("cjson")

local dict = ngx.shared.metrics

-- Seconds.
local FLUSH_INTERVAL = 1
local BOUNDS = { 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10 }
local CLASSES = { "1xx", "2xx", "3xx", "4xx", "5xx" }

local metrics = {}

---@type table<string, table<string|integer, number>> by route and cell
local pending = {}

local function flush()
    for route, cells in pairs(pending) do
        for cell, amount in pairs(cells) do
            dict:incr(cell .. " " .. route, amount, 0)
        end
    end
    pending = {}
end

---Starts the flushing.
function metrics.init_worker()
    assert(ngx.timer.every(FLUSH_INTERVAL, flush))
end

---Counts the request that has just ended.
---@param route string
function metrics.count(route)
    local cells = pending[route]
    if not cells then
        cells = { sum = 0 }
        pending[route] = cells
    end
    -- Both times are whole milliseconds, and their difference must not round past a bound.
    local seconds = math.floor((ngx.now() - ngx.req.start_time()) * 1000 + 0.5) / 1000
    local class, bucket = CLASSES[math.floor(ngx.status / 100)] or "5xx", 1
    while BOUNDS[bucket] and seconds > BOUNDS[bucket] do
        bucket = bucket + 1
    end
    cells[class], cells[bucket], cells.sum = (cells[class] or 0) + 1, (cells[bucket] or 0) + 1, cells.sum + seconds
    if ngx.worker.exiting() then
        flush() -- its timers have stopped
    end
end

---Answers with the counts of the routes that the request names, and forgets all others.
function metrics.serve()
    ngx.req.read_body()
    local live, routes = cjson.decode(ngx.req.get_body_data()), {}
    flush()
    for _, key in ipairs(dict:get_keys(0)) do
        local cell, route = key:match("^(%S+) (.*)$")
        if live[route] then
            routes[route] = routes[route] or {}
            routes[route][cell] = dict:get(key)
        else
            dict:delete(key)
        end
    end
    ngx.print(cjson.encode({ bounds = BOUNDS, routes = routes }))
end

return metrics
