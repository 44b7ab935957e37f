package relay

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// The numbers in this file are the fields of Envoy's envoy.service.auth.v3. Its generated packages would take megabytes of every pod.
const checkMethod = "/envoy.service.auth.v3.Authorization/Check"

// frameHead is the size of what gRPC puts before a message: a flag for compression, and the length.
const frameHead = 5

var errBadVerdict = errors.New("the authorizer's answer is not one CheckResponse with a status")

func (r *Relay) askOverGRPC(ctx context.Context, x *exchange, auth *routing.ExternalAuth, content []byte) (*refusal, error) {
	question := checkRequest(x, auth, content)
	resp, frame, err := r.ask(ctx, call{ //nolint:bodyclose // ask has
		backend: auth.Backend, grpc: true, method: http.MethodPost, uri: checkMethod,
		header: http.Header{"Content-Type": {"application/grpc"}, "Te": {"trailers"}},
		body:   bodyOf(append(binary.BigEndian.AppendUint32([]byte{0}, uint32(len(question))), question...)),
	})
	if err != nil {
		return nil, err
	}
	if code := cmp.Or(resp.Trailer.Get("Grpc-Status"), resp.Header.Get("Grpc-Status")); resp.StatusCode != http.StatusOK || code != "0" {
		return nil, fmt.Errorf("the authorizer answered %s, with the gRPC status %q", resp.Status, code)
	}
	if len(frame) < frameHead || frame[0] != 0 || int(binary.BigEndian.Uint32(frame[1:])) != len(frame)-frameHead {
		return nil, errBadVerdict
	}
	return x.obey(frame[frameHead:])
}

// checkRequest encodes a CheckRequest.
func checkRequest(x *exchange, auth *routing.ExternalAuth, content []byte) message {
	header := x.header
	if len(auth.RequestHeaders) > 0 {
		header = only(header, auth.RequestHeaders)
	}
	request := message{}.text(2, x.method).text(4, x.URI).text(5, x.Host).text(6, x.Scheme).number(9, uint64(x.body.length)).text(10, x.req.Proto)
	addHeader := func(name, value string) { request = request.bytes(3, message{}.text(1, name).text(2, value)) }
	for name, values := range header {
		separator := ","
		if name == "Cookie" {
			separator = "; "
		}
		addHeader(strings.ToLower(name), strings.Join(values, separator))
	}
	if len(auth.RequestHeaders) == 0 {
		for name, value := range map[string]string{":authority": x.Host, ":method": x.method, ":path": x.URI, ":scheme": x.Scheme} {
			addHeader(name, value)
		}
	}
	if utf8.Valid(content) {
		request = request.bytes(11, content) // body
	}
	request = request.bytes(12, content) // raw_body

	source := message{}.bytes(1, message{}.bytes(1, message{}.text(2, x.Client))) // address.socket_address.address
	now := time.Now()
	timestamp := message{}.number(1, uint64(now.Unix())).number(2, uint64(now.Nanosecond()))
	return message{}.bytes(1, message{}.bytes(1, source).bytes(4, message{}.bytes(1, timestamp).bytes(2, request)))
}

// obey carries out a CheckResponse. An error may come after some edits, but then the request goes nowhere.
func (x *exchange) obey(verdict message) (*refusal, error) {
	var d decoder
	status, deniedResponse, okResponse := d.all(verdict, 1), d.all(verdict, 2), d.all(verdict, 3)
	if len(status)+len(deniedResponse)+len(okResponse) == 0 {
		return nil, errBadVerdict
	}
	if d.number(d.one(verdict, 1), 1) != 0 || len(deniedResponse) > 0 {
		denied, header := d.one(verdict, 2), http.Header{}
		for _, option := range d.all(denied, 2) {
			header.Add(d.header(option))
		}
		return denial(int(d.number(d.one(denied, 1), 1)), header, d.one(denied, 3)), d.err
	}

	ok := d.one(verdict, 3)
	for _, option := range d.all(ok, 2) { // headers
		var values []string
		name, value := d.header(option)
		if d.number(d.one(option, 2), 1) != 0 { // append
			values = x.header.Values(name)
		}
		x.edit(name, append(slices.Clip(values), value))
	}
	for _, name := range d.all(ok, 5) { // headers_to_remove
		x.edit(string(name), nil)
	}
	for _, option := range d.all(ok, 6) { // response_headers_to_add
		x.added.Add(d.header(option))
	}
	x.added.Del("Content-Length")
	for _, parameter := range d.all(ok, 7) { // query_parameters_to_set
		x.uri = withParameter(x.uri, string(d.one(parameter, 1)), string(d.one(parameter, 2)))
	}
	for _, name := range d.all(ok, 8) { // query_parameters_to_remove
		x.uri = withParameter(x.uri, string(name))
	}
	return nil, d.err
}

// header reads a HeaderValueOption.
func (d *decoder) header(option message) (name, value string) {
	header := d.one(option, 1)
	return string(d.one(header, 1)), cmp.Or(string(d.one(header, 2)), string(d.one(header, 3)))
}

// withParameter replaces the values of one parameter, and leaves the rest of the query as it was sent.
func withParameter(uri, name string, values ...string) string {
	path, query, _ := strings.Cut(uri, "?")
	pairs := slices.DeleteFunc(strings.Split(query, "&"), func(pair string) bool {
		key, _, _ := strings.Cut(pair, "=")
		key, _ = url.QueryUnescape(key) // a broken one matches no name
		return pair == "" || key == name
	})
	for _, value := range values {
		pairs = append(pairs, url.QueryEscape(name)+"="+url.QueryEscape(value))
	}
	if len(pairs) == 0 {
		return path
	}
	return path + "?" + strings.Join(pairs, "&")
}
