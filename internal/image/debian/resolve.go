package debian

import (
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"
)

// A Package is one version of a binary package.
type Package struct {
	Name    string
	Version string

	arch     string
	source   string
	file     string // relative to the mirror
	sha256   string
	depends  string
	provides string
}

// record returns the package's entry as dpkg would keep it.
func (p Package) record() string {
	record := fmt.Sprintf("Package: %s\nStatus: install ok installed\nVersion: %s\nArchitecture: %s\n", p.Name, p.Version, p.arch)
	if p.source != "" {
		record += "Source: " + p.source + "\n"
	}
	return record
}

// An index holds the newest version of each package.
type index struct {
	packages map[string]Package
}

func newIndex() *index { return &index{packages: map[string]Package{}} }

// read adds a Packages file, whose file names are relative to dir.
func (x *index) read(r io.Reader, dir string) error {
	return readParagraphs(r, func(p paragraph) {
		pkg := Package{
			Name:     p["Package"],
			Version:  p["Version"],
			arch:     p["Architecture"],
			source:   p["Source"],
			file:     path.Join(dir, p["Filename"]),
			sha256:   p["SHA256"],
			depends:  p["Pre-Depends"] + "," + p["Depends"],
			provides: p["Provides"],
		}
		if have, ok := x.packages[pkg.Name]; !ok || compareVersions(pkg.Version, have.Version) > 0 {
			x.packages[pkg.Name] = pkg
		}
	})
}

// resolve returns the wanted packages and all that they depend on, sorted by
// name. A dependency that could be met by one of without counts as met.
func (x *index) resolve(want, without []string) ([]Package, error) {
	chosen := map[string]Package{}
	met := map[string]bool{}
	for _, name := range without {
		met[name] = true
	}
	var queue []Package
	choose := func(pkg Package) {
		chosen[pkg.Name], met[pkg.Name] = pkg, true
		for _, virtual := range parseRelations(pkg.provides) {
			met[virtual[0]] = true
		}
		queue = append(queue, pkg)
	}

	for _, name := range want {
		pkg, ok := x.packages[name]
		if !ok {
			return nil, fmt.Errorf("no package %s in Debian %s", name, codename)
		}
		choose(pkg)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		for _, choices := range parseRelations(queue[0].depends) {
			if slices.ContainsFunc(choices, func(name string) bool { return met[name] }) {
				continue
			}
			pkg, ok := x.pick(choices)
			if !ok {
				return nil, fmt.Errorf("%s needs %s, which Debian %s does not have", queue[0].Name, strings.Join(choices, " or "), codename)
			}
			choose(pkg)
		}
	}
	return slices.SortedFunc(maps.Values(chosen), func(a, b Package) int { return strings.Compare(a.Name, b.Name) }), nil
}

// pick returns the first of choices that is a real package, or else the first
// package by name that provides one of them.
func (x *index) pick(choices []string) (Package, bool) {
	for _, name := range choices {
		if pkg, ok := x.packages[name]; ok {
			return pkg, true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(x.packages)) {
		for _, virtual := range parseRelations(x.packages[name].provides) {
			if slices.Contains(choices, virtual[0]) {
				return x.packages[name], true
			}
		}
	}
	return Package{}, false
}
