-- Applies the filters of a rule, and then those of its backend.

local cors = require("skein.cors")
local headers = require("skein.headers")
local path = require("skein.path")

local DEFAULT_PORTS = { http = 80, https = 443 }

---@class Filters
---@field cors? CORS
---@field redirect? Redirect
---@field rewrite? Rewrite
---@field requestHeaders? HeaderEdit
---@field responseHeaders? HeaderEdit
---@field auth? table[]
---@field mirrors? table[]

---@class Rewrite
---@field host? string
---@field path? string
---@field prefix? boolean

---@class Redirect: Rewrite
---@field status integer
---@field scheme? string
---@field port? integer

local filters = {}

---@param request Request
---@param redirect Redirect
---@return string
local function location(request, redirect)
    local scheme = redirect.scheme or request.scheme
    local port = redirect.port or DEFAULT_PORTS[redirect.scheme] or tonumber(request.port)
    return scheme .. "://" .. (redirect.host or request.host) .. (port == DEFAULT_PORTS[scheme] and "" or ":" .. port)
        .. path.rewrite(request, redirect) .. request.query
end

---Puts a list of filters in force for a request.
---@param request Request
---@param list Filters
function filters.adopt(request, list)
    request.filters = request.filters or {}
    table.insert(request.filters, list)
    if list.cors then
        cors.read(request)
    end
end

---Returns the status with which a list of filters answers by itself, if it does.
---@param request Request
---@param list Filters
---@return integer?
function filters.answer(request, list)
    if list.cors and request.preflight then
        return ngx.HTTP_NO_CONTENT
    elseif list.redirect then
        ngx.header["Location"] = location(request, list.redirect)
        return list.redirect.status
    end
    return nil
end

---@param request Request
---@return string path the one for the backend
function filters.edit_request(request)
    local result = request.path
    for _, list in ipairs(request.filters) do
        local rewrite = list.rewrite
        if rewrite and rewrite.host then
            headers.set(request, "Host", rewrite.host)
        end
        if rewrite and rewrite.path then
            result = path.rewrite(request, rewrite)
        end
        if list.requestHeaders then
            headers.edit_request(request, list.requestHeaders)
        end
    end
    return result
end

---@param request Request
function filters.edit_response(request)
    for _, list in ipairs(request.filters) do
        if list.cors then
            cors.respond(request, list.cors)
        end
        if list.responseHeaders then
            headers.edit_response(list.responseHeaders)
        end
    end
end

return filters
