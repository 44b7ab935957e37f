package desec

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/skein-project/skein/internal/dns/provider/rest"
	"github.com/skein-project/skein/provider"
)

func zoneError(zone string, err error) error {
	switch rest.Status(err) {
	case http.StatusNotFound:
		return fmt.Errorf("the account of %s has no domain %s; create it at deSEC, or correct spec.zones", envToken, zone)
	case http.StatusForbidden:
		return fmt.Errorf("%w; check the policies of the token in %s", err, envToken)
	}
	return err
}

// bulkError tells the engine what the outcome of a bulk request means, and which changes are to blame.
func bulkError(zone string, changes []provider.Change, err error) error {
	refusal, ok := errors.AsType[*rest.Refusal](err)
	if !ok {
		return err
	}
	switch refusal.Status {
	case http.StatusBadRequest:
		// deSEC answers item by item, with {} for a good one, unless the fault is found late.
		var items []map[string]any
		if json.Unmarshal(refusal.Body, &items) == nil && len(items) == len(changes) {
			for i, item := range items {
				if why := rest.Tidy(flatten(item)); why != "" {
					changes[i].StageRejection(why)
				}
			}
		}
	case http.StatusForbidden, http.StatusRequestEntityTooLarge: // a token's policy may forbid just one name
	default:
		return zoneError(zone, err)
	}
	return fmt.Errorf("%w: %w", provider.ErrRejected, zoneError(zone, err))
}

func explain(body []byte) string {
	var tree any
	if json.Unmarshal(body, &tree) != nil {
		return ""
	}
	return flatten(tree)
}

// flatten joins the messages in an error, which deSEC nests by field and by item to any depth.
func flatten(tree any) string {
	var parts []string
	switch tree := tree.(type) {
	case string:
		return tree
	case []any:
		for _, item := range tree {
			parts = append(parts, flatten(item))
		}
	case map[string]any:
		for _, field := range slices.Sorted(maps.Keys(tree)) {
			text := flatten(tree[field])
			if text != "" && field != "detail" && field != "non_field_errors" {
				text = field + ": " + text
			}
			parts = append(parts, text)
		}
	}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), " ")
}
