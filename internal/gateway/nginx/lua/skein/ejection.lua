-- Keeps endpoints that fail out of the rotation, for all workers.
--
-- An endpoint returns when it takes a connection again. Timers find that out,
-- so no request has to wait for it, and they run only while requests pass it over.

local endpoints = require("skein.endpoints")

local name_of = endpoints.name
local dict = ngx.shared.ejected

-- Seconds. The first is the default for connecting, and the last ends what is known of an endpoint no longer used.
local CHECK_TIMEOUT, CHECK_INTERVAL, FORGET = 2, 3, 60
-- A worker runs at most 256 timers at once.
local MAX_NEIGHBOURS = 64

local ejection = {}

---@param exiting boolean
---@param endpoint Endpoint
local function check(exiting, endpoint)
    if exiting then
        return
    end
    local socket = ngx.socket.tcp()
    socket:settimeout(CHECK_TIMEOUT * 1000)
    if socket:connect(endpoints.host(endpoint), endpoint.port) then
        socket:close()
        dict:delete(name_of(endpoint))
    else
        dict:set(name_of(endpoint), true, FORGET)
    end
end

---Checks an endpoint in the background, unless some worker has just done so.
---@param endpoint Endpoint
local function check_soon(endpoint)
    if dict:add("checked " .. name_of(endpoint), true, CHECK_INTERVAL) then
        ngx.timer.at(0, check, endpoint)
    end
end

---@param endpoint Endpoint
---@return boolean
function ejection.is_ejected(endpoint)
    if not dict:get(name_of(endpoint)) then
        return false
    end
    check_soon(endpoint)
    return true
end

---Ejects an endpoint that an attempt failed on. Its whole cluster may be dead, so its neighbours there are checked.
---@param failed Endpoint
---@param all Endpoint[]
function ejection.eject(failed, all)
    if dict:add(name_of(failed), true, FORGET) then
        ngx.timer.at(0, check, failed) -- it may only have closed one connection
    end
    local left = MAX_NEIGHBOURS
    for _, endpoint in ipairs(failed.cluster and all or {}) do
        if left > 0 and endpoint.cluster == failed.cluster and not dict:get(name_of(endpoint)) then
            check_soon(endpoint)
            left = left - 1
        end
    end
end

return ejection
