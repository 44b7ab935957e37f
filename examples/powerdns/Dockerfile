# This base has the CA certificates that an https:// PDNS_URL needs.
FROM gcr.io/distroless/static:nonroot
COPY powerdns /powerdns
ENTRYPOINT ["/powerdns"]
