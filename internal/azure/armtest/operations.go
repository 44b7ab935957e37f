package armtest

import (
	"cmp"
	"net/http"
	"time"
)

const (
	operationsPath = subscriptionID + "/operations"       // for Azure-AsyncOperation
	resultsPath    = subscriptionID + "/operationresults" // for Location
)

type operation struct {
	resource  *resource
	succeed   func()
	failure   string // the code that it will fail with, or ""
	isPut     bool
	looks     int // that remain
	notBefore time.Time
	done      bool
}

// begin starts an operation, sets the headers by which to follow it, and returns the style that it has.
func (s *Server) begin(c *call, r *resource, how style, succeed func()) style {
	op := &operation{resource: r, succeed: succeed, isPut: c.Method == http.MethodPut, looks: s.settings.Polls, notBefore: time.Now().Add(s.settings.Duration)}
	if c.fault.FailOperation {
		op.failure = cmp.Or(c.fault.Code, "InternalServerError")
	}
	if how == atOnce && (c.fault.FailOperation || c.fault.ExpireOperation) {
		how = byOperation
	}
	if how == atOnce {
		succeed()
		return how
	}
	r.running = op
	if how == byResource {
		return how
	}

	name := newGUID()
	if !c.fault.ExpireOperation {
		s.operations[name] = op
	}
	if how == byOperation {
		c.header.Set("Azure-AsyncOperation", c.url(operationsPath+"/"+name))
	}
	if how == byLocation || !op.isPut {
		c.header.Set("Location", c.url(resultsPath+"/"+name))
	}
	c.retryAfter(s.settings.RetryAfter)
	return how
}

// advance counts a look at an operation, which may be nil, and ends it if it is due.
func (s *Server) advance(op *operation) {
	if op == nil || op.done || s.holds[key(op.resource.id)] > 0 {
		return
	}
	if op.looks--; op.looks > 0 || time.Now().Before(op.notBefore) {
		return
	}
	op.done, op.resource.running = true, nil
	if op.failure != "" {
		s.setState(op.resource, "Failed")
	} else if now := s.resources[key(op.resource.id)]; now == nil || now == op.resource { // not one made since
		op.succeed()
	}
}

func (s *Server) poll(c *call, name string, location bool) *reply {
	op := s.operations[name]
	if op == nil {
		return refuse(404, "NotFound", "The operation was not found.")
	}
	s.advance(op)
	switch {
	case !op.done:
		c.retryAfter(s.settings.RetryAfter)
		if location {
			c.header.Set("Location", c.url(c.path))
			return &reply{status: 202}
		}
		return &reply{200, object{"status": "InProgress"}}
	case op.failure != "":
		r := refuse(400, op.failure, "The operation failed due to an injected fault.")
		if !location {
			r.status, r.body["status"] = 200, "Failed"
		}
		return r
	case !location:
		return &reply{200, object{"status": "Succeeded"}}
	case op.isPut:
		return &reply{200, s.render(op.resource)}
	case op.resource.is(groupType):
		return &reply{status: 200}
	}
	return &reply{status: 204}
}
