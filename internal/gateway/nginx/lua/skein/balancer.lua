-- Chooses the endpoint of each attempt: round robin for the first, and after a
-- failure the next one, in another cluster if there is any.

local peer = require("ngx.balancer")

local MAX_ATTEMPTS = 3

---@class Endpoint
---@field address string
---@field port integer
---@field cluster? string

local balancer = {}

---Gives each worker random numbers of its own.
function balancer.init_worker()
    math.randomseed(ngx.now() * 1000 + ngx.worker.pid())
end

---@param endpoints Endpoint[]
---@param failed integer[] the indexes tried so far
---@return integer
local function after_failure(endpoints, failed)
    local tried, clusters = {}, {}
    for _, i in ipairs(failed) do
        tried[i], clusters[endpoints[i].cluster or ""] = true, true
    end
    local last, untried = failed[#failed], nil
    for step = 0, #endpoints - 1 do
        local i = (last + step) % #endpoints + 1
        if not clusters[endpoints[i].cluster or ""] then
            return i
        end
        untried = untried or not tried[i] and i
    end
    -- nginx allows one more attempt when a kept connection turns out closed, so all may have had their turn.
    return untried or last % #endpoints + 1
end

---Runs before each attempt.
function balancer.choose()
    local ctx = ngx.ctx
    ---@type Entry
    local backend = ctx.backend
    local endpoints, attempts = backend.endpoints, ctx.attempts
    if attempts then
        attempts[#attempts + 1] = after_failure(endpoints, attempts)
    else
        -- Any change of the table forgets the turn; a random start keeps the shares even.
        backend.turn = (backend.turn or math.random(#endpoints)) % #endpoints + 1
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
