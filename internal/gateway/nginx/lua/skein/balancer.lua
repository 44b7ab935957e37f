-- Chooses the endpoint of each attempt: round robin for the first, and after a
-- failure the next one, in another cluster if there is any. Ejected
-- endpoints are passed over, unless no other is left.

local ejection = require("skein.ejection")
local peer = require("ngx.balancer")

local MAX_ATTEMPTS = 3

---@class Endpoint
---@field address string
---@field port integer
---@field cluster? string
---@field key? string its name among the ejected

local balancer = {}

---Gives each worker random numbers of its own.
function balancer.init_worker()
    math.randomseed(ngx.now() * 1000 + ngx.worker.pid())
end

---@param endpoints Endpoint[]
---@param last integer the index whose turn it was
---@return integer
local function next_turn(endpoints, last)
    for step = 0, #endpoints - 1 do
        local i = (last + step) % #endpoints + 1
        if not ejection.is_ejected(endpoints[i]) then
            return i
        end
    end
    return last % #endpoints + 1
end

---@param endpoints Endpoint[]
---@param failed integer[] the indexes tried so far
---@return integer
local function after_failure(endpoints, failed)
    local tried, clusters = {}, {}
    for _, i in ipairs(failed) do
        tried[i], clusters[endpoints[i].cluster or ""] = true, true
    end
    local last, nearby, ejected = failed[#failed], nil, nil
    for step = 0, #endpoints - 1 do
        local i = (last + step) % #endpoints + 1
        if ejection.is_ejected(endpoints[i]) then
            ejected = ejected or not tried[i] and i
        elseif clusters[endpoints[i].cluster or ""] then
            nearby = nearby or not tried[i] and i
        else
            return i
        end
    end
    -- nginx allows one more attempt when a kept connection turns out closed, so all may have had their turn.
    return nearby or ejected or last % #endpoints + 1
end

---Runs before each attempt.
function balancer.choose()
    local ctx = ngx.ctx
    ---@type Entry
    local backend = ctx.backend
    local endpoints, attempts = backend.endpoints, ctx.attempts
    if attempts then
        ejection.eject(endpoints[attempts[#attempts]], endpoints)
        attempts[#attempts + 1] = after_failure(endpoints, attempts)
    else
        -- Any change of the table forgets the turn; a random start keeps the shares even.
        backend.turn = next_turn(endpoints, backend.turn or math.random(#endpoints))
        attempts = { backend.turn }
        ctx.attempts = attempts
        if #endpoints > 1 then
            peer.set_more_tries(math.min(#endpoints, MAX_ATTEMPTS) - 1)
        end
    end
    local endpoint = endpoints[attempts[#attempts]]
    assert(peer.set_current_peer(endpoint.address, endpoint.port))
end

return balancer
