-- Gateway API's CORS filter. It echoes what a wildcard allows, which is right with credentials too.

local add_header = require("ngx.resp").add_header
local headers = require("skein.headers")

local DEFAULT_PORTS = { http = "80", https = "443" }

---@class CORS
---@field origins? string[]
---@field methods? string[]
---@field headers? string[]
---@field exposeHeaders? string[]
---@field credentials? boolean
---@field maxAgeSeconds integer

local cors = {}

---@param origin string
---@return string? scheme
---@return string? host
---@return string? port
local function split(origin)
    local scheme, rest = origin:match("^(%a+)://([%w.*_:%[%]-]+)$")
    if not scheme then
        return nil
    end
    local host, port = rest:match("^(.+):(%d+)$")
    return scheme, host or rest, port or DEFAULT_PORTS[scheme]
end

---@param filter CORS
---@param origin string
---@return boolean
local function allows(filter, origin)
    local scheme, host, port = split(origin:lower())
    for _, allowed in ipairs(filter.origins or {}) do
        if allowed == "*" then
            return true
        end
        local its_scheme, its_host, its_port = split(allowed)
        if scheme and scheme == its_scheme and port == its_port then
            local suffix = its_host:match("^%*(.*)")
            if host == its_host or suffix and #host > #suffix and host:sub(#host - #suffix + 1) == suffix then
                return true
            end
        end
    end
    return false
end

---@param names string[]?
---@param all string? what a wildcard stands for
---@return string?
local function spell(names, all)
    for _, name in ipairs(names or {}) do
        if name == "*" then
            return all
        end
    end
    return names and table.concat(names, ", ")
end

---@return string
local function response_names()
    local names = {}
    for name in pairs(ngx.resp.get_headers(0)) do
        names[#names + 1] = name
    end
    table.sort(names)
    return table.concat(names, ", ")
end

---Notes what a request asks, before any filter edits it.
---@param request Request
---@return boolean preflight
function cors.read(request)
    request.origin = headers.get(request, "origin")
    request.preflight = request.origin ~= nil and ngx.req.get_method() == "OPTIONS"
        and headers.get(request, "access-control-request-method") ~= nil
    return request.preflight
end

---Sets a response's headers. The filter alone decides who is let in, whatever the backend says.
---@param request Request
---@param filter CORS
function cors.respond(request, filter)
    local header = ngx.header
    local allowed = request.origin and allows(filter, request.origin)
    add_header("Vary", "Origin")
    header["Access-Control-Allow-Origin"] = allowed and request.origin or nil
    header["Access-Control-Allow-Credentials"] = allowed and filter.credentials and "true" or nil
    if not allowed then
        return
    end
    if filter.exposeHeaders then
        -- With credentials, a browser takes * for a name.
        local all = filter.credentials and response_names() or "*"
        header["Access-Control-Expose-Headers"] = spell(filter.exposeHeaders, all)
    end
    if request.preflight then
        local method = headers.get(request, "access-control-request-method")
        local names = headers.get(request, "access-control-request-headers")
        header["Access-Control-Allow-Methods"] = spell(filter.methods, method)
        header["Access-Control-Allow-Headers"] = names and spell(filter.headers, names)
        header["Access-Control-Max-Age"] = filter.maxAgeSeconds
        add_header("Vary", "Access-Control-Request-Method, Access-Control-Request-Headers")
    end
end

return cors
