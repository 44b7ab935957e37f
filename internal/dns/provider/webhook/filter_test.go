package webhook

import (
	"encoding/json"
	"testing"
)

func TestFilter(t *testing.T) {
	for _, tc := range []struct {
		filter, name string
		want         bool
	}{
		{`{}`, "a.test", true},
		{`{"include": [""], "exclude": [""], "regexInclude": "", "regexExclude": ""}`, "a.test", true},
		{`{"include": [" A.Test. "]}`, "a.test", true},
		{`{"include": ["a.test"]}`, "www.a.test", true},
		{`{"include": ["a.test"]}`, "aa.test", false},
		{`{"include": [".a.test"]}`, "a.test", false},
		{`{"filters": [".a.test"]}`, "www.a.test", true},
		{`{"filters": ["a.test"]}`, "b.test", false},
		{`{"include": ["a.test"], "exclude": ["in.a.test"]}`, "www.in.a.test", false},
		{`{"regexInclude": "a\\.test$"}`, "www.a.test", true},
		{`{"regexInclude": "a\\.test$"}`, "b.test", false},
		{`{"regexExclude": "^www"}`, "www.a.test", false},
	} {
		var f filter
		if err := json.Unmarshal([]byte(tc.filter), &f); err != nil || f.admits(tc.name) != tc.want {
			t.Errorf("%s admits %s: got %v, %v", tc.filter, tc.name, !tc.want, err)
		}
	}
}
