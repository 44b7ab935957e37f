package rest

import "errors"

// ErrUnsteady says that no listing of a zone was whole.
var ErrUnsteady = errors.New("the zone kept changing while it was listed; Skein will try again")

// Page is part of a list that a service pages by position.
type Page[T any] struct {
	Items []T
	// Offset is the position of the first item, and Total the length of the list.
	Offset, Total int
}

// ReadPages returns a whole list that is paged by position.
//
// If an item is deleted between two requests, the rest move up and one slips
// between the pages. An addition elsewhere can hide that from the total. So
// fetch, which is told how many items have been read, must return a page that
// overlaps them. If the last one is no longer in its place, the listing starts over.
func ReadPages[T any](key func(T) string, fetch func(have int) (Page[T], error)) ([]T, error) {
	for range readTries {
		if all, err := readPagesOnce(key, fetch); !errors.Is(err, ErrUnsteady) {
			return all, err
		}
	}
	return nil, ErrUnsteady
}

func readPagesOnce[T any](key func(T) string, fetch func(have int) (Page[T], error)) ([]T, error) {
	var all []T
	seen := map[string]bool{}
	for {
		page, err := fetch(len(all))
		if err != nil {
			return nil, err
		}
		fresh := page.Items
		if len(all) > 0 {
			last := len(all) - 1 - page.Offset
			if last < 0 || last >= len(fresh) || key(fresh[last]) != key(all[len(all)-1]) {
				return nil, ErrUnsteady
			}
			fresh = fresh[last+1:]
		}
		for _, item := range fresh {
			seen[key(item)] = true
		}
		switch all = append(all, fresh...); {
		case len(seen) < len(all), len(all) > page.Total:
			return nil, ErrUnsteady
		case len(all) == page.Total:
			return all, nil
		case len(fresh) == 0:
			return nil, ErrUnsteady
		}
	}
}
