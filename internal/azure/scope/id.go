// Package scope makes ARM IDs, and decides whether an AzureAccount lets a namespace use them.
//
// An ID here is plain text, never escaped, and is compared by whole segments.
// One that a server might read in another way than this package does is refused.
// Read id.go first, then allow.go.
package scope

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const groupType = "Microsoft.Resources/resourceGroups"

var (
	typeSyntax = regexp.MustCompile(`^\w+(\.\w+)+(/[\w-]+)+$`)
	// tenantTypes exist only at the tenant, and so need no owner to say so.
	tenantTypes = []string{"Microsoft.Management/managementGroups", "Microsoft.Subscription/aliases"}
	// groupedTypes are never extensions of another resource. Of other providers, Azure is the judge.
	groupedTypes = []string{
		"Microsoft.Compute/*", "Microsoft.DBforPostgreSQL/*", "Microsoft.KeyVault/*", "Microsoft.ManagedIdentity/userAssignedIdentities",
		"Microsoft.Network/*", "Microsoft.ServiceBus/*", "Microsoft.Sql/*", "Microsoft.Storage/*", "Microsoft.Web/*",
	}
)

// Resolve returns the ID of the resource of a type and name that ownerID holds.
// An ownerID of "" is the subscription, and "/" is the tenant.
func Resolve(subscription, resourceType, name, ownerID string) (id string, err error) {
	subscription, resourceType, name = strings.TrimSpace(subscription), strings.TrimSpace(resourceType), strings.TrimSpace(name)
	if !typeSyntax.MatchString(resourceType) {
		return "", fmt.Errorf("%q is not a resource type; write one like Microsoft.Network/publicIPAddresses", resourceType)
	}
	if err := checkSegment(subscription); err != nil {
		return "", fmt.Errorf("the subscription ID %w", err)
	}
	if err := checkSegment(name); err != nil {
		return "", fmt.Errorf("the name %q %w; set azureName to the resource's own name, and name its parent as owner", name, err)
	}
	if strings.TrimSpace(ownerID) == "" {
		ownerID = "/subscriptions/" + subscription
		if matches(tenantTypes, resourceType) {
			ownerID = "/"
		}
	}
	owner, err := parse(ownerID)
	if err != nil {
		return "", fmt.Errorf("the owner %q is not an ARM ID: %w", ownerID, err)
	}
	if owner.subscription != "" && fold(owner.subscription) != fold(subscription) {
		return "", fmt.Errorf("the owner is in subscription %s, not in %s; use an account of that subscription", owner.subscription, subscription)
	}

	last := strings.LastIndex(resourceType, "/")
	switch parentType := resourceType[:last]; {
	case strings.EqualFold(resourceType, groupType):
		if owner.subscription == "" || owner.kind != "" {
			return "", errors.New("a resource group belongs to the subscription; remove its owner")
		}
		id = owner.id + "/resourceGroups/" + name
	case strings.Contains(parentType, "/"):
		if !strings.EqualFold(owner.kind, parentType) {
			return "", fmt.Errorf("a %s is part of a %s; set owner to one", resourceType, parentType)
		}
		id = owner.id + resourceType[last:] + "/" + name
	case owner.group != "" && owner.kind != groupType && matches(groupedTypes, resourceType):
		return "", fmt.Errorf("a %s cannot be part of a %s; set owner to a resource group", resourceType, owner.kind)
	default:
		id = owner.id + "/providers/" + resourceType + "/" + name
	}
	if made, err := parse(id); err != nil || !strings.EqualFold(made.kind, resourceType) {
		return "", fmt.Errorf("%s would not be the ID of a %s; give an extension its own type, and what it extends as owner", id, resourceType)
	}
	return id, nil
}

// Key is equal for two spellings of one ID.
func Key(id string) string {
	if id = strings.Trim(strings.TrimSpace(id), "/"); id == "" {
		return ""
	}
	return "/" + fold(id)
}

// Contains reports whether id is strictly below outer. Nothing is below "".
func Contains(outer, id string) bool { return covers(outer, id) && Key(outer) != Key(id) }

func covers(outer, id string) bool {
	if strings.TrimSpace(outer) == "" || !strings.HasPrefix(Key(id)+"/", Key(outer)+"/") {
		return false
	}
	_, outerErr := split(outer)
	_, err := split(id)
	return outerErr == nil && err == nil
}

// Ancestors returns the IDs of the resources that hold one, from its parent to its group.
func Ancestors(id string) (ids []string) {
	segments, _ := split(id) // what is no ID has none
	for n := len(segments) - 2; n > 0; n -= 2 {
		if r, err := parse(strings.Join(segments[:n], "/")); err == nil && r.kind != "" {
			ids = append(ids, r.id)
		}
	}
	return ids
}

// Provider returns the provider of a resource, in lower case.
func Provider(id string) string {
	r, _ := parse(id) // what is no ID has none
	provider, _, _ := strings.Cut(r.kind, "/")
	return fold(provider)
}

// IsGroup reports whether id is that of a resource group.
func IsGroup(id string) bool {
	r, err := parse(id)
	return err == nil && r.group != "" && r.kind == groupType
}

// fold drops case, but takes no other letter for an ASCII one, as ToLower does the Kelvin sign.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		if lower := unicode.ToLower(r); r <= unicode.MaxASCII || lower > unicode.MaxASCII {
			return lower
		}
		return r
	}, text)
}

// A resource is a parsed ID. The tenant and a subscription have no kind.
type resource struct {
	id, subscription, group string
	kind                    string // the resource type
}

func parse(id string) (resource, error) {
	segments, err := split(id)
	if err != nil || len(segments) == 0 {
		return resource{}, err
	}
	if len(segments)%2 != 0 {
		return resource{}, errors.New("a type or a name is missing")
	}
	r := resource{id: "/" + strings.Join(segments, "/")}
	provider := false // the last pair was providers/NAMESPACE, so a type must follow
	for i := 0; i < len(segments); i += 2 {
		switch key, name := fold(segments[i]), segments[i+1]; {
		case i == 0 && key == "subscriptions":
			r.subscription = name
		case i == 2 && key == "resourcegroups" && r.subscription != "":
			r.group, r.kind = name, groupType
		case key == "providers" && !provider:
			r.kind, provider = name, true
		case key == "providers", key == "resourcegroups", r.kind == groupType, !typeSyntax.MatchString(r.kind + "/" + key):
			return resource{}, fmt.Errorf("%q is out of place", segments[i])
		default:
			r.kind, provider = r.kind+"/"+segments[i], false
		}
	}
	if provider {
		return resource{}, errors.New("a type and a name must follow the provider")
	}
	return r, nil
}

// split returns the segments of an ID or of a prefix of one. The slash at either end is optional.
func split(id string) ([]string, error) {
	id = strings.TrimPrefix(strings.TrimSpace(id), "/")
	if id == "" {
		return nil, nil
	}
	segments := strings.Split(strings.TrimSuffix(id, "/"), "/")
	for _, segment := range segments {
		if err := checkSegment(segment); err != nil {
			return nil, fmt.Errorf("a segment %w", err)
		}
	}
	return segments, nil
}

func checkSegment(segment string) error {
	runes := []rune(segment)
	switch bad := slices.IndexFunc(runes, forbidden); {
	case bad >= 0:
		return fmt.Errorf("holds the character %+q", runes[bad])
	case strings.Trim(segment, ". ") == "":
		return errors.New("is empty or only dots")
	case strings.TrimSpace(segment) != segment:
		return errors.New("starts or ends with a space")
	}
	return nil
}

// forbidden is true of what has a meaning in a URL, cannot be seen, or may be taken for such a character.
func forbidden(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsControl(r) || strings.ContainsRune(`/\%?#;<>"`, r)
	}
	fullWidth := '！' <= r && r <= '～'
	return fullWidth || !unicode.In(r, unicode.L, unicode.Nd, unicode.M) || unicode.In(r, unicode.Other_Default_Ignorable_Code_Point, unicode.Variation_Selector)
}
