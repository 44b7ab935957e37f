-- Keeps the path that a backend gets in step with the one that was routed.
--
-- nginx decodes a path, merges its slashes and resolves its dot segments before the router
-- sees it. A backend may do only some of that, and so find a resource that another route guards.

local match = require("skein.match")

local find, sub, gsub = string.find, string.sub, string.gsub

local ESCAPED_SLASH = "%%2[fF]"
local PARAMETERS = ";[^/]*"

local path = {}

---@param hex string
---@return string
local function from_hex(hex)
    return string.char(tonumber(hex, 16))
end

---Unlike ngx.unescape_uri, this leaves a plus alone.
---@param text string
---@return string
function path.decode(text)
    return (gsub(text, "%%(%x%x)", from_hex))
end

---Escapes the bytes that a request line cannot have.
---@param text string
---@return string
function path.printable(text)
    return (gsub(text, "[^!-~]", function(c)
        return string.format("%%%02X", c:byte())
    end))
end

---Resolves slashes and dot segments as nginx does, and keeps all other escapes.
---@param sent string
---@return string resolved
---@return boolean dotted whether there was a dot segment
local function resolve(sent)
    local kept, dotted, directory = {}, false, true
    for segment in gsub(sent, ESCAPED_SLASH, "/"):gmatch("/([^/]*)") do
        local plain = gsub(segment, "%%2[eE]", ".")
        directory = plain == "" or plain == "." or plain == ".."
        dotted = dotted or directory and plain ~= ""
        if plain == ".." then
            kept[#kept] = nil
        elseif not directory then
            kept[#kept + 1] = segment
        end
    end
    return "/" .. table.concat(kept, "/") .. (directory and kept[1] and "/" or ""), dotted
end

---Reports whether a path finds its rule however a backend takes doubled and escaped slashes.
---@param sent string
---@param sites Site[]
---@param request Request
---@return boolean
local function unambiguous(sent, sites, request)
    local literal = path.decode((gsub(sent, ESCAPED_SLASH, "%%252F")))
    for _, reading in ipairs({ literal, (gsub(literal, "//+", "/")), path.decode(sent) }) do
        if match.find(sites, reading, request) ~= request.rule then
            return false
        end
    end
    return true
end

---@param filters Filters?
---@return table[]?
local function auth_of(filters)
    return filters and filters.auth
end

---Reports whether a rule may keep a request from its backend.
---@param rule Match
---@return boolean
local function guarded(rule)
    if not rule.backends or auth_of(rule.filters) or rule.policy and (rule.policy.access or rule.policy.limits) then
        return true
    end
    for _, share in ipairs(rule.backends) do
        if auth_of(share.filters) then
            return true
        end
    end
    return false
end

---Reports whether a path finds another rule, one with a guard, at a backend that drops
---parameters or takes backslashes for slashes. Tomcat drops them before it decodes.
---@param sent string
---@param routed string
---@param sites Site[]
---@param request Request
---@return boolean
local function evades(sent, routed, sites, request)
    local late = gsub(gsub(routed, "\\", "/"), PARAMETERS, "")
    local early = gsub(path.decode((gsub(sent, PARAMETERS, ""))), "\\", "/")
    for _, reading in ipairs({ late, early }) do
        local escaped = gsub(reading, "%%", "%%25") -- or it would be decoded twice
        local rule = match.find(sites, path.decode((resolve(escaped))), request)
        if rule and rule ~= request.rule and guarded(rule) then
            return true
        end
    end
    return false
end

---Returns a form of a path whose slashes and dot segments lead only to its rule.
---@param sent string
---@param routed string
---@param sites Site[]
---@param request Request
---@return string?
local function normalize(sent, routed, sites, request)
    -- Some servers take ..; for a dot segment, and some a backslash for a slash.
    if find(routed, "..", 1, true) and find(gsub(routed, "\\", "/") .. "/", "/%.%.[/;]") then
        return nil
    end
    if sent == routed then
        return sent
    end
    local resolved, dotted = resolve(sent)
    if path.decode(resolved) ~= routed then
        return nil -- nginx stops at a #, and a backend may not
    end
    if resolved == sent or not dotted and sent ~= "" and unambiguous(sent, sites, request) then
        return sent
    end
    return resolved
end

---Returns the path to pass on, which is the one that was sent if that is safe.
---@param sent string
---@param routed string nginx's reading of it
---@param sites Site[]
---@param request Request
---@return string? path nil if no form of it is safe
function path.settle(sent, routed, sites, request)
    local passed = normalize(sent, routed, sites, request)
    local unusual = find(routed, ";", 1, true) or find(routed, "\\", 1, true)
    if passed and unusual and evades(passed, routed, sites, request) then
        return nil
    end
    return passed
end

---Returns a request's path as a rewrite or a redirect has it.
---@param request Request
---@param rewrite Rewrite
---@return string
function path.rewrite(request, rewrite)
    if not rewrite.path then
        return request.path
    elseif not rewrite.prefix then
        return path.printable(rewrite.path)
    end
    local rest = 1
    for _ = 1, request.matched do
        rest = rest + (find(request.path, "^%%%x%x", rest) and 3 or 1)
    end
    local tail = sub(request.path, rest)
    local joined = gsub(path.printable(rewrite.path), "/+$", "") .. tail
    return joined == "" and "/" or joined
end

return path
