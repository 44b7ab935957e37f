-- Counts requests against rate limits, for all workers.
--
-- A bucket is the time at which it will have drained, and expires then. So one atomic
-- addition counts a request. When memory is full, the least recently used bucket goes.

local template = require("skein.template")

local dict = ngx.shared.limits

-- Milliseconds, for the rounding of sums.
local SLACK = 0.01

---@class Limit
---@field id string
---@field key Piece[]
---@field perMinute integer
---@field burst? integer
---@field prompt? integer
---@field status integer
---@field dryRun? boolean

local limits = {}

---@param millis number
---@return number seconds which the dictionary cannot round down to 0, its word for never
local function lifetime(millis)
    return (math.max(math.ceil(millis), 1) + 0.5) / 1000
end

---@param limit Limit
---@param bucket string
---@return number? delay in milliseconds; nil if the bucket is full, and the request then is not counted
local function count(limit, bucket)
    local now, step = ngx.now() * 1000, 60000 / limit.perMinute
    local drained = assert(dict:incr(bucket, step, now, lifetime(step)))
    local ahead = drained - step - now
    if ahead > (limit.burst or 0) * step + SLACK then
        dict:incr(bucket, -step)
        return nil
    end
    dict:expire(bucket, lifetime(drained - now))
    return ahead - (limit.prompt or 0) * step
end

---@param list Limit[]
---@return integer? status to refuse the request with
---@return number? delay in seconds, if it must wait
function limits.apply(list)
    local counted, longest = {}, 0
    for _, limit in ipairs(list) do
        local key = template.expand(limit.key)
        if key ~= "" then
            local bucket = ngx.md5_bin(limit.id .. " " .. limit.perMinute .. " " .. key)
            local delay = count(limit, bucket)
            if limit.dryRun then
                if not delay or delay >= 1 then
                    ngx.log(ngx.WARN, "rate limit ", limit.id, " would ", delay and "delay" or "refuse", " a request")
                end
            elseif delay then
                counted[bucket], longest = limit, math.max(longest, delay)
            else
                -- A refused request uses up no other limit.
                for other, its in pairs(counted) do
                    dict:incr(other, -60000 / its.perMinute)
                end
                return limit.status
            end
        end
    end
    return nil, longest >= 1 and longest / 1000 or nil
end

return limits
