// Package replaytest plays Azure's part in a recorded conversation with Resource Manager: a go-vcr
// cassette, as Azure Service Operator's tests make them.
//
// The client that was recorded writes without reading first, and repeats itself. So cassette.go
// reduces a recording to the writes that changed something, each with the replies that followed it,
// and server.go picks a reply by the state of the resource, not by the order of the requests.
package replaytest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/skein-project/skein/internal/testenv"
)

// Step is one thing that the recorded client achieved, however many tries that took.
type Step struct {
	// Method is PUT, DELETE or POST. Action is the last segment of a POST's path, which ID lacks.
	Method, ID, Action, APIVersion string
	// Body is what was sent.
	Body string
	// Result is the resource after a PUT, or the reply to a POST.
	Result string
	// Errors are the codes with which tries were refused, or failed.
	Errors []string
	// Watched says that the resource was being read before this step made it.
	Watched bool
}

// ReadOnly says whether the step is an action such as listKeys.
func (s Step) ReadOnly() bool { return strings.HasPrefix(strings.ToLower(s.Action), "list") }

// Recovers says whether the step brings back a deleted key vault.
func (s Step) Recovers() bool { return strings.Contains(s.Body, `"createMode":"recover"`) }

type interaction struct {
	Request  struct{ Method, URL, Body string }
	Response reply
}

type reply struct {
	Code    int
	Headers http.Header
	Body    string
}

// try is one recorded request of a step.
type try struct {
	step  *Step
	reply reply
	// polls are the replies of its operation, and busy are the reads made before it had finished.
	polls, busy []reply
	reads       []read
	done        bool
}

// read is a recorded GET. A parent shows its children, so it holds only after the last write within it.
type read struct {
	reply
	after *try
}

// resource is what was recorded of one ID, and how far the replay has come.
type resource struct {
	id string
	// before are the reads that precede every write.
	before  []reply
	tries   []*try
	actions map[string][]*try
	// current is the write whose outcome is served.
	current *try
	gone    bool
	owner   string
	gets    int
}

func (s *Server) load(t testing.TB, file string) {
	text, err := os.ReadFile(file)
	testenv.Must(t, err)
	var cassette struct{ Interactions []interaction }
	testenv.Must(t, yaml.Unmarshal(text, &cassette))
	var writes []*try // those that were accepted
	for _, in := range cassette.Interactions {
		u, err := url.Parse(in.Request.URL)
		testenv.Must(t, err)
		s.recordedAt = u.Scheme + "://" + u.Host
		got, op := in.Response, s.operations[strings.ToLower(u.Path)]
		step := &Step{Method: in.Request.Method, ID: u.Path, APIVersion: u.Query().Get("api-version"), Body: in.Request.Body}
		switch {
		case step.Method == http.MethodGet && op != nil:
			op.polls = append(op.polls, got)
			op.step.Errors = append(op.step.Errors, got.errors()...)
		case step.Method == http.MethodGet:
			s.resource(step.ID).addRead(got, writes)
		case step.Method == http.MethodDelete && got.Code == http.StatusNotFound: // it went with its group
		default:
			if op = s.addTry(step, got); op != nil && got.Code < 300 && !step.ReadOnly() {
				writes = append(writes, op)
			}
		}
		for _, name := range pollingHeaders {
			if u, err := url.Parse(got.Headers.Get(name)); err == nil && u.IsAbs() && op != nil {
				s.operations[strings.ToLower(u.Path)] = op
			}
		}
	}
	for _, w := range writes {
		for _, r := range w.reads {
			if r.after == w && w.step.Method == http.MethodPut {
				w.step.Result = r.Body
			}
		}
		// A vault comes back as it was, whatever the body says, so Skein writes once more. That gets the same reply.
		if r := s.resource(w.step.ID); w.step.Recovers() {
			r.tries = slices.Insert(r.tries, slices.Index(r.tries, w)+1, &try{step: w.step, reply: w.reply, reads: w.reads})
		}
	}
}

// addTry returns nil for a request that only repeats one which succeeded.
func (s *Server) addTry(step *Step, got reply) *try {
	if step.Method == http.MethodPost {
		step.ID, step.Action = path.Dir(step.ID), path.Base(step.ID)
	}
	r := s.resource(step.ID)
	earlier := r.tries
	if step.ReadOnly() {
		earlier = r.actions[strings.ToLower(step.Action)]
	}
	if n := len(earlier) - 1; n < 0 || earlier[n].step.Method != step.Method || earlier[n].step.Body != step.Body {
		s.steps = append(s.steps, step)
	} else if step = earlier[n].step; !earlier[n].failed() {
		return nil
	}
	step.Result, step.Errors = got.Body, append(step.Errors, got.errors()...)
	next := &try{step: step, reply: got}
	if step.ReadOnly() {
		r.actions[strings.ToLower(step.Action)] = append(earlier, next)
		return next
	}
	r.tries = append(r.tries, next)
	if len(earlier) == 0 && step.Method == http.MethodPut {
		// A request is recorded when it is answered, so a read may show what a later PUT is making.
		step.Watched = len(r.before) > 0
		next.busy = slices.DeleteFunc(slices.Clone(r.before), func(got reply) bool { return !got.busy() })
		r.before = slices.DeleteFunc(r.before, reply.busy)
	}
	return next
}

func (r *resource) addRead(got reply, writes []*try) {
	var own, last *try
	for _, w := range writes {
		if strings.EqualFold(w.step.ID, r.id) {
			own, last = w, w
		} else if Within(r.id, w.step.ID) {
			last = w
		}
	}
	switch {
	case own == nil:
		r.before = append(r.before, got)
	case got.busy():
		own.busy = append(own.busy, got)
	default:
		own.reads = append(own.reads, read{got, last})
	}
}

// Within says whether id is strictly below outer.
func Within(outer, id string) bool {
	return strings.HasPrefix(strings.ToLower(id), strings.ToLower(outer)+"/")
}

func (w *try) failed() bool {
	return w.reply.Code >= 300 || len(w.polls) > 0 && w.polls[len(w.polls)-1].errors() != nil
}

func (r reply) errors() []string {
	var body struct{ Error struct{ Code string } }
	if json.Unmarshal([]byte(r.Body), &body) != nil || body.Error.Code == "" {
		return nil
	}
	return []string{body.Error.Code}
}

func (r reply) busy() bool {
	var body struct {
		Properties struct{ ProvisioningState string }
	}
	return json.Unmarshal([]byte(r.Body), &body) == nil &&
		!slices.Contains([]string{"", "succeeded", "failed", "canceled"}, strings.ToLower(body.Properties.ProvisioningState))
}
