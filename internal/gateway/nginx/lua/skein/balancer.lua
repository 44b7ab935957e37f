-- Chooses the endpoint of each attempt: by the backend's method for the first, and
-- after a failure the next one, in another cluster if there is any. Ejected
-- endpoints are passed over, unless no other is left.

local bit = require("bit")
local ejection = require("skein.ejection")
local names = require("skein.endpoints")
local peer = require("ngx.balancer")
local template = require("skein.template")

local MAX_ATTEMPTS = 3

---@class Upstream
---@field http2? boolean
---@field tls? table
---@field keepAlive? table
---@field method? "random"|"leastBusy"|"hash"
---@field hashKey? Piece[]

local balancer = {}

---This worker's open requests, by endpoint, for the backends that balance by them.
---@type table<string, integer>
local open = {}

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

---@param endpoints Endpoint[]
---@return integer
local function least_busy(endpoints)
    local a = next_turn(endpoints, math.random(#endpoints))
    local b = next_turn(endpoints, a + math.random(#endpoints - 1) - 1)
    return (open[names.name(endpoints[b])] or 0) < (open[names.name(endpoints[a])] or 0) and b or a
end

---Rendezvous hashing: the endpoint that scores highest with the key takes it.
---@param endpoints Endpoint[]
---@param key string
---@return integer? index nil if all are ejected
local function by_hash(endpoints, key)
    local hash, best, highest = ngx.crc32_long(key), nil, nil
    for i, endpoint in ipairs(endpoints) do
        endpoint.hash = endpoint.hash or ngx.crc32_long(names.name(endpoint))
        local score = (0x100000000ULL * hash + endpoint.hash) * 0x9E3779B97F4A7C15ULL
        score = bit.bxor(score, bit.rshift(score, 32)) * 0xBF58476D1CE4E5B9ULL
        if (not best or score > highest) and not ejection.is_ejected(endpoint) then
            best, highest = i, score
        end
    end
    return best
end

---@param backend Entry
---@return integer
local function first_choice(backend)
    local endpoints, method = backend.endpoints, backend.upstream and backend.upstream.method
    if #endpoints == 1 then
        return 1
    elseif method == "random" then
        return next_turn(endpoints, math.random(#endpoints))
    elseif method == "leastBusy" then
        return least_busy(endpoints)
    elseif method == "hash" then
        local key = template.expand(backend.upstream.hashKey)
        local index = key ~= "" and by_hash(endpoints, key)
        if index then
            return index
        end
    end
    -- A change of the backend forgets the turn; a random start keeps the shares even.
    backend.turn = next_turn(endpoints, backend.turn or math.random(#endpoints))
    return backend.turn
end

---Stops counting a request as open.
---@param request Request
function balancer.release(request)
    local name = request.counted
    if name then
        open[name], request.counted = open[name] > 1 and open[name] - 1 or nil, nil
    end
end

---@param request Request
---@param index integer
local function assign(request, index)
    local backend = request.backend
    request.index = index
    if backend.upstream and backend.upstream.method == "leastBusy" then
        balancer.release(request)
        local name = names.name(backend.endpoints[index])
        open[name], request.counted = (open[name] or 0) + 1, name
    end
end

---Chooses the first endpoint to try, unless a session has.
---@param request Request
function balancer.choose(request)
    assign(request, request.index or first_choice(request.backend))
end

---@param millis integer?
---@return number?
local function seconds(millis)
    return millis and millis / 1000
end

---Runs before each attempt that nginx itself makes.
function balancer.attempt()
    ---@type Request
    local request = ngx.ctx
    local endpoints = request.backend.endpoints
    if request.attempted then
        request.failed = request.failed or {}
        table.insert(request.failed, request.index)
        ejection.eject(endpoints[request.index], endpoints)
        assign(request, after_failure(endpoints, request.failed))
    else
        request.attempted = true
        if #endpoints > 1 then
            peer.set_more_tries(math.min(#endpoints, MAX_ATTEMPTS) - 1)
        end
        local timeouts = request.rule.policy and request.rule.policy.timeouts
        if timeouts then
            assert(peer.set_timeouts(seconds(timeouts.connect), seconds(timeouts.send), seconds(timeouts.read)))
        end
    end
    local endpoint = endpoints[request.index]
    assert(peer.set_current_peer(names.host(endpoint), endpoint.port))
end

return balancer
