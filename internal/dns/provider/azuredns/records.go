package azuredns

import (
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/skein-project/skein/provider"
)

// Each type of record prints itself in zone-file form, and all but SOA parse that form.

type aRecord struct {
	Address string `json:"ipv4Address"`
}

func (r aRecord) String() string            { return r.Address }
func (r *aRecord) parse(value string) error { return scan(value, &r.Address) }

type aaaaRecord struct {
	Address string `json:"ipv6Address"`
}

func (r aaaaRecord) String() string            { return r.Address }
func (r *aaaaRecord) parse(value string) error { return scan(value, &r.Address) }

type cnameRecord struct {
	Host host `json:"cname"`
}

func (r cnameRecord) String() string            { return r.Host.String() }
func (r *cnameRecord) parse(value string) error { return scan(value, &r.Host) }

type nsRecord struct {
	Host host `json:"nsdname"`
}

func (r nsRecord) String() string            { return r.Host.String() }
func (r *nsRecord) parse(value string) error { return scan(value, &r.Host) }

type ptrRecord struct {
	Host host `json:"ptrdname"`
}

func (r ptrRecord) String() string            { return r.Host.String() }
func (r *ptrRecord) parse(value string) error { return scan(value, &r.Host) }

type mxRecord struct {
	Preference int  `json:"preference"`
	Exchange   host `json:"exchange"`
}

func (r mxRecord) String() string            { return fmt.Sprintf("%d %s", r.Preference, r.Exchange) }
func (r *mxRecord) parse(value string) error { return scan(value, &r.Preference, &r.Exchange) }

type srvRecord struct {
	Priority int  `json:"priority"`
	Weight   int  `json:"weight"`
	Port     int  `json:"port"`
	Target   host `json:"target"`
}

func (r srvRecord) String() string {
	return fmt.Sprintf("%d %d %d %s", r.Priority, r.Weight, r.Port, r.Target)
}

func (r *srvRecord) parse(value string) error {
	return scan(value, &r.Priority, &r.Weight, &r.Port, &r.Target)
}

type caaRecord struct {
	Flags int    `json:"flags"`
	Tag   string `json:"tag"`
	Value string `json:"value"`
}

func (r caaRecord) String() string {
	return fmt.Sprintf("%d %s %s", r.Flags, r.Tag, provider.QuoteText(r.Value))
}

func (r *caaRecord) parse(value string) (err error) {
	head, quoted, _ := strings.Cut(value, `"`)
	if r.Value, err = provider.UnquoteText(`"` + quoted); err != nil {
		return err
	}
	return scan(head, &r.Flags, &r.Tag)
}

type txtRecord struct {
	Strings []string `json:"value"`
}

func (r txtRecord) String() string { return provider.QuoteText(strings.Join(r.Strings, "")) }

// parse splits the text between characters, since JSON cannot hold half of one.
func (r *txtRecord) parse(value string) error {
	text, err := provider.UnquoteText(value)
	if err != nil {
		return err
	}
	if !utf8.ValidString(text) {
		return errors.New("text must be UTF-8 in Azure")
	}
	for len(text) > 255 {
		n := 255
		for !utf8.RuneStart(text[n]) {
			n--
		}
		r.Strings, text = append(r.Strings, text[:n]), text[n:]
	}
	r.Strings = append(r.Strings, text)
	return nil
}

type soaRecord struct {
	Host, Email                                                  host
	SerialNumber, RefreshTime, RetryTime, ExpireTime, MinimumTTL int64
}

func (r soaRecord) String() string {
	return fmt.Sprintf("%s %s %d %d %d %d %d", r.Host, r.Email, r.SerialNumber, r.RefreshTime, r.RetryTime, r.ExpireTime, r.MinimumTTL)
}

// host is a full name, which Azure keeps with or without a final dot, as it was given.
type host string

func (h host) String() string { return strings.TrimSuffix(string(h), ".") + "." }

func scan(value string, fields ...any) error {
	if _, err := fmt.Sscanln(value, fields...); err != nil {
		return fmt.Errorf("cannot read the value %q: %w", value, err)
	}
	return nil
}

func printAll[R fmt.Stringer](records []R) (values []string) {
	for _, record := range records {
		values = append(values, record.String())
	}
	return values
}

type parser[R any] interface {
	*R
	parse(value string) error
}

func parseAll[R any, P parser[R]](values []string) ([]R, error) {
	records := make([]R, len(values))
	for i, value := range values {
		if err := P(&records[i]).parse(value); err != nil {
			return nil, err
		}
	}
	return records, nil
}
