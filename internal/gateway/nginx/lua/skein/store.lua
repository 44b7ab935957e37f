-- The routing table in shared memory. The Go package routing describes its keys and values.
--
-- Each worker keeps what it has decoded until the table's epoch changes, so a
-- request seldom takes more than a look at the epoch.

local cjson = require("cjson")

local dict = ngx.shared.routes

local EPOCH = "epoch"
-- Clients choose the keys that miss, so their number needs a bound.
local MAX_MISSES = 4096

---@class Entry
---@field matches? Match[]
---@field endpoints? Endpoint[]
---@field turn? integer where this worker's round robin stands

---@class Change
---@field put? {key: string, value: string}[] in the order to store them; the values are JSON
---@field delete? string[]

local store = {}

---@type integer?
local epoch
---@type table<string, Entry>
local hits = {}
---@type table<string, true>
local misses, miss_count = {}, 0

---Reserves the epoch's memory, so that raising it cannot fail. After a reload it is there already.
function store.init()
    dict:safe_add(EPOCH, 0)
end

---Drops this worker's copies if the table has changed since the last call.
---@return boolean changed
function store.refresh()
    local current = dict:get(EPOCH)
    if current == epoch then
        return false
    end
    epoch, hits, misses, miss_count = current, {}, {}, 0
    return true
end

---@param key string
---@return Entry?
function store.get(key)
    local entry = hits[key]
    if entry or misses[key] then
        return entry
    end
    local text = dict:get(key)
    if text then
        entry = cjson.decode(text)
        hits[key] = entry
        return entry
    end
    if miss_count == MAX_MISSES then
        misses, miss_count = {}, 0
    end
    misses[key], miss_count = true, miss_count + 1
    return nil
end

---Stores a value if there is room, and otherwise keeps the one it had. Plain set would evict other routes.
---@param key string
---@param value string
---@return boolean stored
local function put(key, value)
    local old = dict:get(key)
    if dict:safe_set(key, value) then
        return true
    end
    if old then
        dict:safe_set(key, old) -- a failed safe_set has already freed it
    end
    return false
end

---Applies a change. The epoch rises before anything is deleted, so a request
---that overlaps the deletions is sure to notice, and looks again.
---@param change Change
---@return string[] refused the keys for which there was no room
function store.apply(change)
    local refused = {}
    for _, item in ipairs(change.put or {}) do
        if not put(item.key, item.value) then
            refused[#refused + 1] = item.key
        end
    end
    dict:incr(EPOCH, 1)
    if change.delete then
        for _, key in ipairs(change.delete) do
            dict:delete(key)
        end
        dict:incr(EPOCH, 1)
    end
    return refused
end

---Answers the supervisor's request for a change.
function store.serve()
    ngx.req.read_body()
    local refused = store.apply(cjson.decode(ngx.req.get_body_data()))
    -- cjson would write an empty list as an object.
    ngx.print(cjson.encode({ refused = refused[1] and refused }))
end

return store
