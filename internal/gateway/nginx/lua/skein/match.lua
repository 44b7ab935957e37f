-- Finds a request's rule, by Gateway API's order of precedence: the narrowest host,
-- an exact path, a pattern, and the longest prefix. The matches of one key arrive sorted.

local headers = require("skein.headers")
local pattern = require("skein.pattern")
local store = require("skein.store")

local sub, byte = string.sub, string.byte

-- No route has a longer path, which bounds the work that a request can cause.
local MAX_PATH = 1024
local SLASH = byte("/")

---@class Match what a request must have, and its rule
---@field path? string
---@field method? string
---@field headers? table<string, string>
---@field headerPatterns? table<string, string>
---@field query? table<string, string>
---@field queryPatterns? table<string, string>
---@field route? string
---@field grpc? boolean
---@field policy? Policy
---@field filters? Filters
---@field backends? Share[]
---@field session? Session
---@field attempts? table

---@class Share
---@field key? string absent if the reference did not resolve
---@field weight integer
---@field filters? Filters

local match = {}

---@param request Request
---@param name string
---@return string?
local function query_value(request, name)
    request.args = request.args or ngx.req.get_uri_args(0)
    local value = request.args[name]
    if type(value) == "table" then
        value = value[1]
    end
    return value == true and "" or value
end

---@param have string
---@param want string
---@return boolean
local function equal(have, want)
    return have == want
end

---@param request Request
---@param wanted table<string, string>?
---@param read fun(request: Request, name: string): string?
---@param compare fun(have: string, want: string): boolean?
---@return boolean? has nil if a comparison cannot tell
local function has(request, wanted, read, compare)
    if not wanted then
        return true
    end
    for name, want in pairs(wanted) do
        local have = read(request, name)
        local same = have ~= nil and compare(have, want)
        if not same then
            return same
        end
    end
    return true
end

---@param entry Entry?
---@param path string
---@param request Request
---@return Match?
local function first(entry, path, request)
    if not entry then
        return nil
    end
    for _, m in ipairs(entry.matches) do
        local fits = (not m.method or m.method == ngx.req.get_method())
            and has(request, m.headers, headers.get, equal)
            and has(request, m.query, query_value, equal)
            and (not m.path or pattern.fits(path, m.path))
            and has(request, m.headerPatterns, headers.get, pattern.fits)
            and has(request, m.queryPatterns, query_value, pattern.fits)
        if fits then
            return m
        elseif fits == nil then
            -- The next route may lack this one's guards. A rule with no backends answers 500.
            return { route = m.route, grpc = m.grpc }
        end
    end
    return nil
end

---@param site Site
---@param path string
---@param request Request
---@return Match?
---@return integer?
local function in_site(site, path, request)
    local length = #path
    local found = length <= MAX_PATH and first(store.get(site.exact .. path), path, request)
        or first(site.regex, path, request)
    if found then
        return found, length
    end
    -- A prefix ends where the path does, or before a slash.
    for last = math.min(length, MAX_PATH), 0, -1 do
        if last == length or byte(path, last + 1) == SLASH then
            found = first(store.get(site.prefix .. sub(path, 1, last)), path, request)
            if found then
                return found, last
            end
        end
    end
    return nil
end

---@param sites Site[]
---@param path string decoded
---@param request Request
---@return Match?
---@return integer? matched how many bytes of the path the match took
function match.find(sites, path, request)
    for i = 1, #sites do
        local found, matched = in_site(sites[i], path, request)
        if found then
            return found, matched
        end
    end
    return nil
end

return match
