-- The Gateway's settings that Lua acts on. nginx.conf fills them in.

---@class Settings
---@field any_sni boolean
---@field metrics boolean
---@field trusted? Ranges the peers whose forwarded headers are believed
---@field recursive? boolean
local settings = {}

return settings
