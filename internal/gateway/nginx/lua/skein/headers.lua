-- Reads and edits the headers of a request and of its response.

local add_to_response = require("ngx.resp").add_header

---@class HeaderEdit
---@field remove? string[]
---@field set? {name: string, value: string}[]
---@field add? {name: string, value: string}[]

local NONE = {}

local headers = {}

---Returns a header of the request, with its lines joined (RFC 9110, 5.3).
---@param request Request
---@param name string in lower case
---@return string?
function headers.get(request, name)
    request.headers = request.headers or ngx.req.get_headers(0)
    local value = rawget(request.headers, name) -- indexing would take a_b for a-b
    if type(value) == "table" then
        return table.concat(value, name == "cookie" and "; " or ",")
    end
    return value
end

---@param request Request
---@return table<string, string[]> names those with an underscore, by their spelling with hyphens
local function find_aliases(request)
    local aliases = {}
    for name in pairs(request.headers or ngx.req.get_headers(0)) do
        if name:find("_", 1, true) then
            local plain = name:gsub("_", "-")
            aliases[plain] = aliases[plain] or {}
            table.insert(aliases[plain], name)
        end
    end
    return aliases
end

---Drops the client's X_User for X-User, since CGI gives both one name.
---@param request Request
---@param name string
local function drop_aliases(request, name)
    request.aliases = request.aliases or find_aliases(request)
    if next(request.aliases) then
        local plain = name:lower():gsub("_", "-")
        for _, alias in ipairs(request.aliases[plain] or NONE) do
            ngx.req.clear_header(alias)
        end
        request.aliases[plain] = nil
    end
end

---@param request Request
---@param name string
---@param value string? nil removes the header, unless it is Host
function headers.set(request, name, value)
    if name:lower() == "host" then
        -- nginx checks no variable, and a line break would end the header.
        ngx.var.skein_host = value and value:gsub("%c", " ") or ngx.var.skein_host
    else
        drop_aliases(request, name)
        ngx.req.set_header(name, value)
        request.headers = nil
    end
end

---@param request Request
---@param edit HeaderEdit
function headers.edit_request(request, edit)
    for _, name in ipairs(edit.remove or NONE) do
        headers.set(request, name, nil)
    end
    for _, header in ipairs(edit.set or NONE) do
        headers.set(request, header.name, header.value)
    end
    for _, header in ipairs(edit.add or NONE) do
        local name = header.name:lower()
        local old = name ~= "host" and headers.get(request, name)
        local start = old and old .. (name == "cookie" and "; " or ",") or ""
        headers.set(request, header.name, start .. header.value)
    end
end

---@param edit HeaderEdit
function headers.edit_response(edit)
    for _, name in ipairs(edit.remove or NONE) do
        ngx.header[name] = nil
    end
    for _, header in ipairs(edit.set or NONE) do
        ngx.header[header.name] = header.value
    end
    for _, header in ipairs(edit.add or NONE) do
        add_to_response(header.name, header.value)
    end
end

return headers
