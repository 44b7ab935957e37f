-- Takes a request from its listener to its endpoint: the rule, the policy's
-- checks, the filters, the choice of a backend, and that backend's filters.
--
-- Whatever a route says is only ever data. A feature that it does not use costs a test for nil.

local balancer = require("skein.balancer")
local client = require("skein.client")
local errand = require("skein.errand")
local filters = require("skein.filters")
local forward = require("skein.forward")
local hosts = require("skein.hosts")
local match = require("skein.match")
local metrics = require("skein.metrics")
local mutual = require("skein.mutual")
local new_table = require("table.new")
local path = require("skein.path")
local policy = require("skein.policy")
local session = require("skein.session")
local settings = require("skein.settings")
local store = require("skein.store")
local tls = require("skein.tls")

local find, sub, lower = string.find, string.sub, string.lower
local get_context = require("resty.core.ctx").get_ctx_table

-- No route has a longer host, which bounds the work that a request can cause.
local MAX_HOST = 253
local MISDIRECTED = 421
local NO_ENDPOINTS = {}
local SCHEMES = { HTTP = "http", HTTPS = "https" }

---@class Request what is known of one. It is ngx.ctx
---@field port string the listener's
---@field scheme string
---@field host string
---@field sent string the path, as the client sent it
---@field query string as sent, with its question mark; or empty
---@field rule? Match
---@field matched? integer how many bytes of the decoded path the rule took
---@field path? string the path to pass on, before any rewrite
---@field share? Share
---@field backend? Entry
---@field index? integer of the endpoint that is being tried
---@field filters? Filters[] those in force
---@field relayed? boolean
---@field attempted? boolean
---@field failed? integer[] the endpoints that were tried
---@field counted? string the endpoint at which it counts as open
---@field token? string of the session that it belongs to
---@field trusted? boolean whether the peer's forwarded headers are believed
---@field origin? string
---@field preflight? boolean
---@field connection? {pem?: string, good?: boolean} the verdict on the client's certificate
---@field headers? table<string, string|string[]> read when first needed
---@field aliases? table<string, string[]> the same; see headers.lua
---@field args? table<string, string|true|(string|true)[]> the same

local router = {}

---@param shares Share[]
---@return Share
local function by_weight(shares)
    local chosen, total = shares[1], shares[1].weight
    for i = 2, #shares do
        total = total + shares[i].weight
        if math.random(total) <= shares[i].weight then
            chosen = shares[i]
        end
    end
    return chosen
end

---@param request Request
---@param host Host
---@return integer? status
local function check_connection(request, host)
    local greeted = tls.host(request.port, ngx.var.ssl_server_name)
    local listener = host.listener or greeted.listener
    if listener and listener.clients and not mutual.admits(request, listener.clients) then
        return ngx.HTTP_CLOSE
    elseif host.name and host.name ~= greeted.name and not settings.any_sni then
        return MISDIRECTED
    end
    return nil
end

---Reads all that a request needs of the table. It changes only the request, so it can run again.
---@param request Request
---@param routed string the decoded path
---@return integer? status if the request goes no further
local function look_up(request, routed)
    local host = hosts.find(request.port, request.host)
    local status = request.scheme == "https" and check_connection(request, host)
    if status then
        return status
    elseif host.listener and SCHEMES[host.listener.protocol] ~= request.scheme then
        return ngx.HTTP_NOT_FOUND -- the table changes before a reload, and old connections outlive one
    end
    local rule, matched = match.find(host.sites, routed, request)
    request.rule, request.matched = rule, matched
    if not rule then
        return ngx.HTTP_NOT_FOUND
    end
    request.path = path.settle(request.sent, routed, host.sites, request)
    if not request.path then
        return ngx.HTTP_BAD_REQUEST
    end
    local share, index
    if rule.session then
        share, index = session.resume(request)
    end
    share = share or rule.backends and by_weight(rule.backends)
    request.share, request.index = share, index
    request.backend = share and share.key and (store.get(share.key) or NO_ENDPOINTS)
    return nil
end

---Looks a request up until the table has held still for it.
---@param request Request
---@param routed string
---@return integer? status
local function locate(request, routed)
    store.refresh()
    local status = look_up(request, routed)
    while store.refresh() do
        status = look_up(request, routed)
    end
    return status
end

---@param request Request
---@param routed string
---@param counted? boolean whether it has already waited for a rate limit
---@return integer? status if nginx itself answers
local function admit(request, routed, counted)
    local rule, status, delay = request.rule, nil, nil
    if rule.policy then
        status, delay = policy.check(rule.policy, counted)
    end
    if delay then
        ngx.sleep(delay) -- its rule and its backend may change meanwhile
        return locate(request, routed) or admit(request, routed, true)
    end
    if rule.filters then
        filters.adopt(request, rule.filters)
    end
    status = status or rule.filters and filters.answer(request, rule.filters)
    local own = request.share and request.share.filters
    if own and not status then
        filters.adopt(request, own)
        status = filters.answer(request, own)
    end
    if status then
        return status
    elseif not request.backend then
        return rule.grpc and ngx.HTTP_SERVICE_UNAVAILABLE or ngx.HTTP_INTERNAL_SERVER_ERROR
    end
    request.relayed = errand.needed(request)
    if request.backend.endpoints then
        balancer.choose(request)
    elseif not request.relayed then
        return ngx.HTTP_SERVICE_UNAVAILABLE
    end
    return nil
end

---Runs in the access phase.
---@param port string
---@param scheme string
function router.route(port, scheme)
    local var = ngx.var
    local host, routed, uri = var.host, var.uri, var.request_uri
    if #host > MAX_HOST then
        return ngx.exit(ngx.HTTP_BAD_REQUEST)
    end
    ---@type Request
    local request = get_context(new_table(0, 16))
    local mark = find(uri, "?", 1, true) or #uri + 1
    request.port, request.scheme, request.host = port, scheme, host
    request.sent, request.query = sub(uri, 1, mark - 1), sub(uri, mark)
    if settings.trusted then
        client.identify(request)
    end

    local status = locate(request, routed) or admit(request, routed)
    local rule = request.rule
    if rule then
        var.skein_route = rule.route
    end
    if status then
        if request.filters then
            filters.edit_response(request)
        end
        return ngx.exit(status)
    end

    -- A host in the request line beats the Host header (RFC 9112, 3.2.2), and
    -- the backend must be told the one that was routed.
    local header = var.http_host
    if header ~= host and (not header or lower(sub(header, 1, #host + 1)) ~= host .. ":") then
        var.skein_host = host
    end
    if request.filters or request.relayed or request.trusted or request.path ~= request.sent
        or rule.grpc or rule.session or rule.policy and rule.policy.buffered
    then
        return forward.send(request)
    end
end

---Runs in the log phase, also for a request that nginx refused before it was routed.
function router.finish()
    ---@type Request
    local request = ngx.ctx
    balancer.release(request)
    if settings.metrics then
        metrics.count(request.rule and request.rule.route or "")
    end
end

return router
