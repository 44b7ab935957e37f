-- Asks for clients' certificates, and checks them.
--
-- ngx.ssl lets every client finish its handshake, and Go's HTTP/2 client would then retry
-- a reset request for ever. So this calls OpenSSL itself. A connection is checked again
-- at its first request, and after each change of the authorities.

local ffi = require("ffi")
local ssl = require("ngx.ssl")
local store = require("skein.store")

ffi.cdef([[
int SSL_set_session_id_context(void *ssl, const char *context, unsigned int length);
void SSL_set_verify(void *ssl, int mode, void *callback);
long SSL_ctrl(void *ssl, int command, long number, void *pointer);
int SSL_add_client_CA(void *ssl, void *certificate);
void *SSL_get0_peer_certificate(const void *ssl);
void *SSL_get_peer_cert_chain(const void *ssl);
int OPENSSL_sk_num(const void *stack);
void *OPENSSL_sk_value(const void *stack, int index);
void *X509_STORE_new(void);
int X509_STORE_add_cert(void *store, void *certificate);
int X509_STORE_set_flags(void *store, unsigned long flags);
void X509_STORE_free(void *store);
void *X509_STORE_CTX_new(void);
int X509_STORE_CTX_init(void *check, void *store, void *certificate, void *chain);
int X509_STORE_CTX_set_default(void *check, const char *purpose);
int X509_verify_cert(void *check);
void X509_STORE_CTX_free(void *check);
void ERR_clear_error(void);
int abs(int number);
]])

local C = ffi.C

-- X509_V_FLAG_PARTIAL_CHAIN: an authority need not be a root.
local PARTIAL_CHAIN = 0x80000
-- SSL_VERIFY_PEER with SSL_VERIFY_FAIL_IF_NO_PEER_CERT, and SSL_CTRL_SET_VERIFY_CERT_STORE.
local REQUIRE_CERTIFICATE, SET_VERIFY_STORE = 3, 106

---@class Authorities
---@field list ffi.cdata* a stack of certificates
---@field store ffi.cdata* an X509_STORE of them

---@class ClientValidation
---@field authorities? string[]
---@field optional? boolean
---@field epoch? integer when pem was last compared with the table
---@field pem? string
---@field parsed? Authorities

local mutual = {}

local handshakes = 0

---@param pem string
---@return Authorities?
local function parse(pem)
    local list = ssl.parse_pem_cert(pem)
    if not list then
        return nil
    end
    local trusted = C.X509_STORE_new()
    assert(trusted ~= nil, "no memory for authorities")
    C.X509_STORE_set_flags(trusted, PARTIAL_CHAIN)
    for i = 0, C.OPENSSL_sk_num(list) - 1 do
        C.X509_STORE_add_cert(trusted, C.OPENSSL_sk_value(list, i))
    end
    return { list = list, store = ffi.gc(trusted, C.X509_STORE_free) }
end

---@param clients ClientValidation
---@return Authorities? authorities nil if there are none
local function authorities_of(clients)
    if clients.epoch ~= store.epoch() then
        local pem = ""
        for _, key in ipairs(clients.authorities or {}) do
            local entry = store.get(key)
            local text = entry and entry.secret and entry.secret.authorities
            pem = text and pem .. text .. "\n" or pem
        end
        if pem ~= clients.pem then
            clients.pem, clients.parsed = pem, parse(pem)
        end
        clients.epoch = store.epoch()
    end
    return clients.parsed
end

---Makes this handshake a full one. A resumed session lacks the client's chain, and may lack its certificate.
function mutual.forbid_resumption()
    handshakes = handshakes + 1
    local unique = ngx.md5_bin(ngx.now() .. " " .. ngx.worker.pid() .. " " .. handshakes)
    assert(C.SSL_set_session_id_context(assert(ssl.get_req_ssl_pointer()), unique, #unique) == 1)
end

---Asks for a certificate, during the handshake.
---@param clients ClientValidation
---@return boolean possible false if no client could be let in
function mutual.ask(clients)
    local authorities = authorities_of(clients)
    if not authorities then
        return clients.optional == true
    elseif clients.optional then
        return assert(ssl.verify_client(authorities.list))
    end
    local connection = assert(ssl.get_req_ssl_pointer())
    for i = 0, C.OPENSSL_sk_num(authorities.list) - 1 do
        C.SSL_add_client_CA(connection, C.OPENSSL_sk_value(authorities.list, i))
    end
    -- nginx's callback turns every verdict into 1, and nil would keep it. abs returns the verdict as it is.
    C.SSL_set_verify(connection, REQUIRE_CERTIFICATE, C.abs)
    ngx.ctx.connection = {} -- which all of its requests inherit
    return C.SSL_ctrl(connection, SET_VERIFY_STORE, 1, authorities.store) == 1
end

---@param authorities Authorities
---@return boolean
local function verify(authorities)
    local connection = assert(ssl.get_req_ssl_pointer())
    local certificate = C.SSL_get0_peer_certificate(connection)
    if certificate == nil then
        return false
    end
    local check, chain = C.X509_STORE_CTX_new(), C.SSL_get_peer_cert_chain(connection)
    local good = check ~= nil and C.X509_STORE_CTX_init(check, authorities.store, certificate, chain) == 1
        and C.X509_STORE_CTX_set_default(check, "ssl_client") == 1 and C.X509_verify_cert(check) == 1
    C.X509_STORE_CTX_free(check)
    C.ERR_clear_error()
    return good
end

---@param request Request
---@param clients ClientValidation
---@return boolean
function mutual.admits(request, clients)
    if clients.optional then
        return true
    end
    local authorities, connection = authorities_of(clients), request.connection
    if not (authorities and connection) then
        return false
    end
    if connection.pem ~= clients.pem then
        connection.pem, connection.good = clients.pem, verify(authorities)
    end
    return connection.good
end

return mutual
