-- Passes on a request that is not plain, through the named location that suits it.

local client = require("skein.client")
local endpoints = require("skein.endpoints")
local errand = require("skein.errand")
local filters = require("skein.filters")
local path = require("skein.path")
local session = require("skein.session")

local forward = {}

---A jump empties ngx.ctx. It runs the new location at once, so no other request can come between.
---@type Request?
local jumping

---An HTTPRoute may lead to gRPC too, whose trailers only grpc_pass carries.
---@param request Request
---@return boolean?
local function is_grpc(request)
    local upstream = request.backend.upstream
    return request.rule.grpc or upstream and upstream.http2 and ngx.req.http_version() == 2
        and ((ngx.var.content_type or "") .. ";"):find("^application/grpc[+;]") ~= nil
end

---@param request Request
function forward.send(request)
    local grpc, policy = is_grpc(request), request.rule.policy
    if request.relayed then
        ngx.var.skein_errand = errand.write(request, grpc)
    end
    client.introduce(request)
    local target = request.filters and filters.edit_request(request) or request.path
    if not grpc then
        ngx.var.skein_uri = target .. request.query
    elseif target ~= request.sent then
        ngx.req.set_uri(path.decode(target), false, true) -- grpc_pass takes no URI, and escapes this one
    end
    local mode = grpc and "grpc" or policy and policy.buffered and "buffered" or "streamed"
    jumping = request
    return ngx.exec((request.relayed and "@relay_" or "@backend_") .. mode)
end

---Runs first in a named location.
function forward.resume()
    ngx.ctx, jumping = jumping, nil
end

---Runs before a named location sends a response's headers.
function forward.edit_response()
    ---@type Request
    local request = ngx.ctx
    if request.filters then
        filters.edit_response(request)
    end
    if request.rule.session then
        local name = ngx.var.upstream_http_skein_endpoint
        if not request.relayed then
            name = endpoints.name(request.backend.endpoints[request.index])
        end
        if name then
            session.offer(request, name)
        end
    end
end

return forward
