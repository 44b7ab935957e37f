-- Tells whether an address is in a list of IPv4 and IPv6 prefixes.

local bit = require("bit")
local ffi = require("ffi")

ffi.cdef("int inet_pton(int family, const char *text, void *bytes);")

local AF_INET, AF_INET6 = 2, 10
local MAPPED = ("\0"):rep(10) .. "\255\255"

---@class Ranges: string[] prefixes, as Go prints them
---@field parsed? {size: integer, head: string, mask: integer, tail: integer}[]

local ranges = {}

local buffer = ffi.new("char[16]")

---@param text string
---@return string? bytes 4 or 16 of them; an IPv4 address within IPv6 has 4
function ranges.parse(text)
    if ffi.C.inet_pton(AF_INET, text, buffer) == 1 then
        return ffi.string(buffer, 4)
    elseif ffi.C.inet_pton(AF_INET6, text, buffer) == 1 then
        local bytes = ffi.string(buffer, 16)
        return bytes:sub(1, #MAPPED) == MAPPED and bytes:sub(#MAPPED + 1) or bytes
    end
    return nil
end

---@param list Ranges
local function prepare(list)
    local parsed = {}
    for i, prefix in ipairs(list) do
        local address, length = prefix:match("^(.+)/(%d+)$")
        local bytes, bits = assert(ranges.parse(address)), tonumber(length)
        if #bytes == 4 and address:find(":", 1, true) then
            bits = math.max(bits - 8 * #MAPPED, 0)
        end
        local whole, mask = math.floor(bits / 8), 256 - 2 ^ (8 - bits % 8)
        local tail = bit.band(bytes:byte(whole + 1) or 0, mask)
        parsed[i] = { size = #bytes, head = bytes:sub(1, whole), mask = mask, tail = tail }
    end
    list.parsed = parsed
end

---@param list Ranges
---@param bytes string? from parse
---@return boolean
function ranges.contain(list, bytes)
    if not bytes then
        return false
    elseif not list.parsed then
        prepare(list)
    end
    for _, range in ipairs(list.parsed) do
        local whole = #range.head
        if #bytes == range.size and bytes:sub(1, whole) == range.head
            and bit.band(bytes:byte(whole + 1) or 0, range.mask) == range.tail
        then
            return true
        end
    end
    return false
end

return ranges
