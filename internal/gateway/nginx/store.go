package nginx

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"

	"github.com/skein-project/skein/internal/gateway/routing"
)

// change is what store.lua applies. Values stay JSON text until a request needs them.
type change struct {
	Put    []item   `json:"put,omitempty"`
	Delete []string `json:"delete,omitempty"`
	Get    []string `json:"get,omitempty"`
}

// outcome is what store.lua answers.
type outcome struct {
	Refused []string          `json:"refused"`
	Values  map[string]string `json:"values"`
	Free    int               `json:"free"`
}

type item struct {
	Key   string `json:"key"`
	Value string `json:"value"`
	Leaf  bool   `json:"leaf,omitempty"`
}

// Store edits the table; every request that arrives after it returns sees the
// edit. It returns the keys for which shared memory had no room, and all but the
// leaves that come after the first of them. Those keep their old values, and nothing is evicted for them.
func (p *Process) Store(ctx context.Context, put map[string]routing.Entry, remove []string) (refused []string, err error) {
	keys := slices.Collect(maps.Keys(put))
	routing.SortForStore(keys)
	c := change{Delete: remove}
	for _, key := range keys {
		value, err := json.Marshal(put[key])
		if err != nil {
			return nil, fmt.Errorf("encode %q: %w", key, err)
		}
		c.Put = append(c.Put, item{key, string(value), routing.IsLeaf(key)})
	}
	reply, err := p.exchange(ctx, c)
	if err != nil {
		return nil, fmt.Errorf("give nginx its routes: %w", err)
	}
	slices.Sort(reply.Refused)
	for key, entry := range put {
		if _, kept := slices.BinarySearch(reply.Refused, key); !kept {
			p.routes.set(key, entry)
		}
	}
	for _, key := range remove {
		p.routes.set(key, routing.Entry{})
	}
	return reply.Refused, nil
}

// Load returns the JSON that nginx holds for some keys. It leaves out those that nginx lacks.
// It also tells how many bytes of shared memory are free.
func (p *Process) Load(ctx context.Context, keys []string) (values map[string]string, free int, err error) {
	reply, err := p.exchange(ctx, change{Get: keys})
	if err != nil {
		return nil, 0, fmt.Errorf("ask nginx for its routes: %w", err)
	}
	return reply.Values, reply.Free, nil
}

func (p *Process) exchange(ctx context.Context, c change) (reply outcome, err error) {
	body, err := json.Marshal(c)
	if err != nil {
		return reply, err
	}
	if body, err = p.call(ctx, http.MethodPost, "/table", body); err != nil {
		return reply, err
	}
	err = json.Unmarshal(body, &reply)
	return reply, err
}

func (p *Process) call(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, method, "http://nginx"+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	resp, err := p.admin.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("nginx answered %s", resp.Status)
	}
	return io.ReadAll(resp.Body)
}
