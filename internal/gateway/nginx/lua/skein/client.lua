-- Works out who a request is from, and tells the backend.
--
-- nginx itself reads the PROXY protocol. It can read only one source for a port, and the
-- handover socket needs that one, so X-Forwarded-For is read here.

local headers = require("skein.headers")
local ranges = require("skein.ranges")
local settings = require("skein.settings")

local client = {}

---Sets $skein_client from X-Forwarded-For, if the peer is trusted.
---@param request Request
function client.identify(request)
    request.trusted = ranges.contain(settings.trusted, ranges.parse(ngx.var.remote_addr))
    if not request.trusted then
        return
    end
    local hops = {}
    for hop in (headers.get(request, "x-forwarded-for") or ""):gmatch("[^,%s]+") do
        hops[#hops + 1] = hop
    end
    for i = #hops, 1, -1 do
        local address = hops[i]:match("^%[(.*)%]") or hops[i]:match("^([%d.]+):%d+$") or hops[i]
        local bytes = ranges.parse(address)
        if not bytes then
            return
        end
        ngx.var.skein_client = address
        if not (settings.recursive and ranges.contain(settings.trusted, bytes)) then
            return
        end
    end
end

---Sets the forwarded headers as nginx.conf does for a plain request, but keeps a trusted peer's.
---@param request Request
function client.introduce(request)
    local var, set = ngx.var, headers.set
    local hops, host, port, scheme
    if request.trusted then
        hops, host = headers.get(request, "x-forwarded-for"), headers.get(request, "x-forwarded-host")
        port, scheme = headers.get(request, "x-forwarded-port"), headers.get(request, "x-forwarded-proto")
    else
        set(request, "Forwarded", nil)
    end
    set(request, "X-Real-IP", var.skein_client)
    set(request, "X-Forwarded-For", hops and hops .. ", " .. var.remote_addr or var.remote_addr)
    set(request, "X-Forwarded-Host", host or var.skein_host)
    set(request, "X-Forwarded-Port", port or request.port)
    set(request, "X-Forwarded-Proto", scheme or request.scheme)
end

return client
