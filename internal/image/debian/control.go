package debian

import (
	"bufio"
	"fmt"
	"io"
	"strings"
)

// A paragraph is one record of a control file (Debian Policy 5.1), by field.
// The lines of a field that has several are joined by newlines.
type paragraph map[string]string

func readParagraphs(r io.Reader, yield func(paragraph)) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(nil, 4<<20) // some Provides fields are huge
	p, field := paragraph{}, ""
	flush := func() {
		if len(p) > 0 {
			yield(p)
			p, field = make(paragraph, len(p)), ""
		}
	}
	for n := 1; lines.Scan(); n++ {
		line := lines.Text()
		text := strings.TrimSpace(line)
		name, value, isField := strings.Cut(text, ":")
		continues := strings.HasPrefix(line, " ") || strings.HasPrefix(line, "\t")
		switch {
		case text == "":
			flush()
		case continues && field != "":
			p[field] += "\n" + text
		case isField && !continues:
			field = name
			p[field] = strings.TrimSpace(value)
		default:
			return fmt.Errorf("line %d is not a field: %.40q", n, line)
		}
	}
	if err := lines.Err(); err != nil {
		return err
	}
	flush()
	return nil
}

// parseRelations reads a field such as "a (>= 1) | b:any, c" as [[a b] [c]].
// Versions are dropped: the newest packages of a stable release fit together.
func parseRelations(field string) [][]string {
	var relations [][]string
	for relation := range strings.SplitSeq(field, ",") {
		var choices []string
		for choice := range strings.SplitSeq(relation, "|") {
			name := strings.TrimSpace(choice)
			if end := strings.IndexAny(name, " \n(:"); end >= 0 {
				name = name[:end]
			}
			if name != "" {
				choices = append(choices, name)
			}
		}
		if choices != nil {
			relations = append(relations, choices)
		}
	}
	return relations
}
