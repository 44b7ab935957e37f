-- Decides whether a request needs the relay, and writes its errand. The Go package routing describes both.

local cjson = require("cjson")
local endpoints = require("skein.endpoints")
local path = require("skein.path")

local NONE = {}

local errand = {}

---@param request Request
---@param field "auth"|"mirrors"
---@return table[]? items nil if there are none, since cjson would write an object
local function gather(request, field)
    local items
    for _, filters in ipairs(request.filters or NONE) do
        for _, item in ipairs(filters[field] or NONE) do
            items = items or {}
            items[#items + 1] = item
        end
    end
    return items
end

---Reports whether a body of unknown length may follow, which only the relay can count.
---@return boolean
local function may_overflow()
    if ngx.var.content_length then
        return false
    elseif ngx.req.http_version() ~= 2 then
        return ngx.var.http_transfer_encoding ~= nil
    end
    -- HTTP/2 has no header that says so. To spare every GET the relay, such a body is dropped.
    local method = ngx.req.get_method()
    if method == "GET" or method == "HEAD" then
        ngx.req.discard_body()
        return false
    end
    return true
end

---@param request Request
---@return boolean
function errand.needed(request)
    local rule, upstream = request.rule, request.backend.upstream
    return (rule.attempts
        or upstream and (upstream.tls or upstream.keepAlive or upstream.http2 and not rule.grpc)
        or request.filters and (gather(request, "auth") or gather(request, "mirrors"))
        or rule.policy and rule.policy.maxBodyBytes and may_overflow()) and true or false
end

---Call it before any filter has edited the request.
---@param request Request
---@param grpc boolean?
---@return string
function errand.write(request, grpc)
    local policy = request.rule.policy or NONE
    return cjson.encode({
        backend = request.share.key,
        endpoint = request.index and endpoints.name(request.backend.endpoints[request.index]),
        grpc = grpc,
        auth = gather(request, "auth"),
        mirrors = gather(request, "mirrors"),
        attempts = request.rule.attempts,
        timeouts = policy.timeouts,
        maxBodyBytes = policy.maxBodyBytes,
        client = ngx.var.skein_client,
        scheme = request.scheme,
        host = ngx.var.skein_host,
        uri = path.printable(request.path .. request.query),
    })
end

return errand
