-- Spells an endpoint's address, once.

---@class Endpoint
---@field address string
---@field port integer
---@field cluster? string
---@field host? string
---@field name? string
---@field hash? integer

local endpoints = {}

---@param endpoint Endpoint
---@return string address with brackets if it is IPv6
function endpoints.host(endpoint)
    if not endpoint.host then
        local address = endpoint.address
        endpoint.host = address:find(":", 1, true) and "[" .. address .. "]" or address
    end
    return endpoint.host
end

---@param endpoint Endpoint
---@return string name HOST:PORT
function endpoints.name(endpoint)
    if not endpoint.name then
        endpoint.name = endpoints.host(endpoint) .. ":" .. endpoint.port
    end
    return endpoint.name
end

return endpoints
