-- All of Skein's Lua runs in nginx, on LuaJIT.
std = "ngx_lua"
max_line_length = 120
