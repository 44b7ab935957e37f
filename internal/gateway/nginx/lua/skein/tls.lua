-- Gives each TLS handshake the certificates of the listener that its SNI picks.

local clienthello = require("ngx.ssl.clienthello")
local hosts = require("skein.hosts")
local mutual = require("skein.mutual")
local ssl = require("ngx.ssl")
local store = require("skein.store")

local MAX_NAME = 254

---@class Listener
---@field protocol string
---@field certificates? string[]
---@field clients? ClientValidation

---@class Secret
---@field certificate? string
---@field key? string
---@field authorities? string

---@class Pair
---@field chain ffi.cdata*
---@field key ffi.cdata*

local tls = {}

---@param port string
---@param sni string?
---@return Host
function tls.host(port, sni)
    local name = sni and #sni <= MAX_NAME and sni:lower() or "*"
    return hosts.find(port, name:sub(-1) == "." and name:sub(1, -2) or name)
end

---Parses a certificate once for each change of it.
---@param key string
---@return Pair?
local function pair_of(key)
    local entry = store.get(key)
    local secret = entry and entry.secret
    if secret and secret.certificate and secret.key then
        local chain, private = ssl.parse_pem_cert(secret.certificate), ssl.parse_pem_priv_key(secret.key)
        if chain and private then
            entry.pair = { chain = chain, key = private }
        else
            ngx.log(ngx.ERR, "OpenSSL cannot read ", key)
        end
        entry.secret = nil
    end
    return entry and entry.pair
end

---@param port string
---@param sni string?
---@return Listener? listener nil unless it is for HTTPS and has a certificate
---@return Pair[]
local function choose(port, sni)
    local listener, found
    store.refresh()
    repeat
        listener, found = tls.host(port, sni).listener, {}
        for _, key in ipairs(listener and listener.protocol == "HTTPS" and listener.certificates or {}) do
            found[#found + 1] = pair_of(key)
        end
    until not store.refresh()
    return found[1] and listener, found
end

---Runs for every handshake, before a session is resumed.
---@param port string
function tls.hello(port)
    local listener = choose(port, (clienthello.get_client_hello_server_name()))
    if not listener then
        return ngx.exit(ngx.ERROR)
    elseif listener.clients then
        mutual.forbid_resumption()
    end
end

---Runs for a full handshake.
---@param port string
function tls.certify(port)
    local listener, found = choose(port, (ssl.server_name()))
    if not listener or listener.clients and not mutual.ask(listener.clients) then
        return ngx.exit(ngx.ERROR)
    end
    for _, pair in ipairs(found) do
        local ok, err = ssl.set_cert(pair.chain)
        if ok then
            ok, err = ssl.set_priv_key(pair.key)
        end
        if not ok then
            ngx.log(ngx.ERR, "OpenSSL refuses a certificate of port ", port, ": ", err)
        end
    end
end

return tls
