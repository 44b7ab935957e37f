-- Tries regular expressions, which lua_regex_match_limit keeps short.

local pattern = {}

---Gives PCRE room for a group that repeats along the longest path or header.
function pattern.init()
    require("ngx.re").opt("jit_stack_size", 1024 * 1024)
end

---@param text string
---@param regex string
---@return boolean? fits nil if PCRE cannot tell: it met its limit, or the text is not UTF-8
function pattern.fits(text, regex)
    local from, _, err = ngx.re.find(text, regex, "jou")
    if err then
        ngx.log(ngx.WARN, "cannot tell whether a request fits ", regex:sub(1, 200), ": ", err)
        return nil
    end
    return from ~= nil
end

return pattern
