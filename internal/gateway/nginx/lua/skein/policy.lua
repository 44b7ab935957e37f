-- Checks a request against its rule's policy.

local limits = require("skein.limits")
local ranges = require("skein.ranges")

local TOO_LARGE = 413

---@class Policy
---@field access? {allow?: Ranges, deny?: Ranges}[]
---@field limits? Limit[]
---@field maxBodyBytes? integer
---@field buffered? boolean
---@field timeouts? {connect?: integer, read?: integer, send?: integer}

local policy = {}

---@param lists {allow?: Ranges, deny?: Ranges}[]
---@return boolean
local function admits(lists)
    local address = ranges.parse(ngx.var.skein_client)
    for _, list in ipairs(lists) do
        if list.deny and ranges.contain(list.deny, address)
            or list.allow and not ranges.contain(list.allow, address)
        then
            return false
        end
    end
    return address ~= nil
end

---@param rules Policy
---@param counted? boolean whether rate limits have seen the request already
---@return integer? status to refuse the request with
---@return number? delay in seconds, if it must wait
function policy.check(rules, counted)
    if rules.access and not admits(rules.access) then
        return ngx.HTTP_FORBIDDEN
    end
    if rules.maxBodyBytes and (tonumber(ngx.var.content_length) or 0) > rules.maxBodyBytes then
        return TOO_LARGE
    end
    if rules.limits and not counted then
        return limits.apply(rules.limits)
    end
    return nil
end

return policy
