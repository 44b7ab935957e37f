-- Sends a client back to its endpoint.
--
-- A session is TOKEN or TOKEN.START. The token is a digest, the same in every pod, that is only
-- looked up among the rule's own endpoints. So a forged one can pick no other address.

local add_header = require("ngx.resp").add_header
local ejection = require("skein.ejection")
local endpoints = require("skein.endpoints")
local headers = require("skein.headers")
local store = require("skein.store")

---@class Session
---@field name string
---@field header? boolean
---@field lifetime? integer
---@field permanent? boolean

local session = {}

---@param key string the backend's
---@param name string the endpoint's
---@return string
local function token_of(key, name)
    return ngx.md5(key .. " " .. name):sub(1, 20)
end

---@param key string
---@param backend Entry
---@return table<string, integer>
local function by_token(key, backend)
    if not backend.by_token then
        backend.by_token = {}
        for i, endpoint in ipairs(backend.endpoints or {}) do
            backend.by_token[token_of(key, endpoints.name(endpoint))] = i
        end
    end
    return backend.by_token
end

---@param request Request
---@return string? token nil if there is no session, or it has ended
local function read(request)
    local spec = request.rule.session
    local value
    if spec.header then
        value = headers.get(request, spec.name:lower())
    else
        value = ngx.var["cookie_" .. spec.name]
    end
    local token, start = (value or ""):match("^(%x+)%.?(%d*)$")
    if spec.lifetime and (tonumber(start) or 0) + spec.lifetime <= ngx.now() * 1000 then
        return nil
    end
    return token
end

---Finds where a request's session leads, if that still works.
---@param request Request
---@return Share?
---@return integer? index of the endpoint
function session.resume(request)
    local token = read(request)
    for _, share in ipairs(token and request.rule.backends or {}) do
        local backend = share.key and store.get(share.key)
        local index = backend and by_token(share.key, backend)[token]
        if index and not ejection.is_ejected(backend.endpoints[index]) then
            request.token = token
            return share, index
        end
    end
    return nil
end

---Starts a session with the endpoint that answered, unless the client has that one.
---@param request Request
---@param name string the endpoint's
function session.offer(request, name)
    local spec, value = request.rule.session, token_of(request.share.key, name)
    if value == request.token then
        return
    end
    if spec.lifetime then
        value = ("%s.%.0f"):format(value, ngx.now() * 1000)
    end
    if spec.header then
        ngx.header[spec.name] = value
        return
    end
    local age = spec.permanent and spec.lifetime and "; Max-Age=" .. math.ceil(spec.lifetime / 1000) or ""
    local secure = request.scheme == "https" and "; Secure" or ""
    add_header("Set-Cookie", spec.name .. "=" .. value .. "; Path=/; HttpOnly; SameSite=Lax" .. age .. secure)
end

return session
