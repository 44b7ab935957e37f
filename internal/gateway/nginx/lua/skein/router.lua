-- Chooses the backend of each request, by Gateway API's order of precedence:
-- the narrowest listener and no other; then the narrowest host, an exact path,
-- and the longest prefix. Matches of one path arrive already sorted.
--
-- Whatever a route says is only ever compared, never run or used as a pattern.

local store = require("skein.store")

local find, sub, lower, byte = string.find, string.sub, string.lower, string.byte

-- No route has a longer host or path, which bounds the work that a request can cause.
local MAX_HOST, MAX_PATH = 253, 1024
local SLASH = byte("/")

---@class Match
---@field method? string
---@field headers? table<string, string>
---@field query? table<string, string>
---@field backends? Backend[]

---@class Backend
---@field key? string absent if the reference did not resolve
---@field weight integer

---@class Request the parts that are read only when a match asks for them
---@field headers? table<string, string|string[]>
---@field query? table<string, string|true|(string|true)[]>

local router = {}

---Steps from a.b.c to *.b.c, *.c and *, and then to nil.
---@param host string
---@return string?
local function wider(host)
    if host == "*" then
        return nil
    end
    local dot = find(host, ".", sub(host, 1, 2) == "*." and 3 or 1, true)
    return dot and "*" .. sub(host, dot) or "*"
end

---@param want table<string, string>
---@param request Request
---@return boolean
local function has_headers(want, request)
    request.headers = request.headers or ngx.req.get_headers(0)
    for name, value in pairs(want) do
        local have = rawget(request.headers, name) -- indexing would take a_b for a-b
        if type(have) == "table" then
            have = table.concat(have, ",") -- RFC 9110, 5.3
        end
        if have ~= value then
            return false
        end
    end
    return true
end

---@param want table<string, string>
---@param request Request
---@return boolean
local function has_query(want, request)
    request.query = request.query or ngx.req.get_uri_args(0)
    for name, value in pairs(want) do
        local have = request.query[name]
        if type(have) == "table" then
            have = have[1]
        end
        if have ~= value then
            return false
        end
    end
    return true
end

---@param key string
---@param request Request
---@return Match?
local function first_match(key, request)
    local entry = store.get(key)
    if not entry then
        return nil
    end
    for _, match in ipairs(entry.matches) do
        if (not match.method or match.method == ngx.req.get_method())
            and (not match.headers or has_headers(match.headers, request))
            and (not match.query or has_query(match.query, request))
        then
            return match
        end
    end
    return nil
end

---@param site string
---@param path string
---@param request Request
---@return Match?
local function match_path(site, path, request)
    local length = #path
    local match = length <= MAX_PATH and first_match("exact " .. site .. " " .. path, request)
    if match then
        return match
    end
    -- A prefix ends where the path does, or before a slash.
    for last = math.min(length, MAX_PATH), 0, -1 do
        if last == length or byte(path, last + 1) == SLASH then
            match = first_match("prefix " .. site .. " " .. sub(path, 1, last), request)
            if match then
                return match
            end
        end
    end
    return nil
end

---@param port string
---@param host string
---@param path string
---@return Match?
local function match_request(port, host, path)
    ---@type string?
    local listener = host
    while listener and not store.get("listener " .. port .. " " .. listener) do
        listener = wider(listener)
    end
    local request = {}
    ---@type string?
    local name = listener and host
    while name do
        local site = port .. " " .. listener .. " " .. name
        local match = store.get("host " .. site) and match_path(site, path, request)
        if match then
            return match
        end
        name = wider(name)
    end
    return nil
end

---@param backends Backend[]
---@return Backend
local function by_weight(backends)
    local chosen, total = backends[1], backends[1].weight
    for i = 2, #backends do
        total = total + backends[i].weight
        if math.random(total) <= backends[i].weight then
            chosen = backends[i]
        end
    end
    return chosen
end

---Returns the entry that holds a request's endpoints, or else the status to answer with.
---@param port string
---@param host string
---@param path string
---@return Entry? backend
---@return integer? status
local function decide(port, host, path)
    local match = match_request(port, host, path)
    if not match then
        return nil, ngx.HTTP_NOT_FOUND
    end
    local key = match.backends and by_weight(match.backends).key
    if not key then
        return nil, ngx.HTTP_INTERNAL_SERVER_ERROR
    end
    local backend = store.get(key)
    if not (backend and backend.endpoints) then
        return nil, ngx.HTTP_SERVICE_UNAVAILABLE
    end
    return backend
end

---Runs in the access phase, and leaves the backend for the balancer.
function router.route()
    local var = ngx.var
    local port, host, path = var.server_port, var.host, var.uri
    if #host > MAX_HOST then
        return ngx.exit(ngx.HTTP_BAD_REQUEST)
    end

    local backend, status
    store.refresh()
    repeat
        backend, status = decide(port, host, path)
    until not store.refresh()
    if not backend then
        return ngx.exit(status)
    end

    -- A host in the request line beats the Host header (RFC 9112, 3.2.2), and
    -- the backend must be told the one that was routed.
    local header = var.http_host
    if header ~= host and (not header or lower(sub(header, 1, #host + 1)) ~= host .. ":") then
        var.skein_host = host
    end
    ngx.ctx.backend = backend
end

return router
