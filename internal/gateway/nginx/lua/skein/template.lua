-- Makes the key of a rate limit or a hash from the request.

---@class Piece
---@field variable? string
---@field text? string

local template = {}

---@param pieces Piece[]? or JSON's null
---@return string
function template.expand(pieces)
    local text = ""
    for _, piece in ipairs(type(pieces) == "table" and pieces or {}) do
        local name = piece.variable == "remote_addr" and "skein_client" or piece.variable
        text = text .. (name and ngx.var[name] or piece.text or "")
    end
    return text
end

return template
