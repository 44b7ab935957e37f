package engine

import (
	"hash/maphash"
	"slices"
	"strconv"
	"unique"

	toolscache "k8s.io/client-go/tools/cache"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/dns/record"
)

// byName indexes DNSRecords by a short hash of the full name that they ask for. An index keeps
// a map for each of its values, and a map for each name would take half as much as the records.
const byName = "name"

var (
	indexers = toolscache.Indexers{byName: func(obj any) ([]string, error) {
		return []string{bucket(record.FQDN(&obj.(*v1alpha1.DNSRecord).Spec))}, nil
	}}
	bucketSeed = maphash.MakeSeed()
)

func bucket(fqdn string) string { return strconv.FormatUint(maphash.String(bucketSeed, fqdn)%1024, 16) }

// wanting returns the records that ask for a full name.
func wanting(records toolscache.Indexer, fqdn string) (names []string) {
	candidates, _ := records.ByIndex(byName, bucket(fqdn)) // the index exists
	for _, obj := range candidates {
		if rec := obj.(*v1alpha1.DNSRecord); record.FQDN(&rec.Spec) == fqdn {
			names = append(names, rec.Namespace+"/"+rec.Name)
		}
	}
	return names
}

// trim makes a cached DNSRecord small. It drops what the engine never reads, of which kubectl's
// annotation alone is as large as the spec, and keeps one copy of the strings that most records repeat.
func trim(obj any) (any, error) {
	rec, ok := obj.(*v1alpha1.DNSRecord)
	if !ok {
		return obj, nil
	}
	rec.ManagedFields, rec.Annotations, rec.Labels, rec.OwnerReferences = nil, nil, nil, nil
	rec.Status.Conditions = slices.Clone(rec.Status.Conditions) // the decoder leaves room for more
	intern(&rec.APIVersion, &rec.Kind, &rec.Namespace, (*string)(&rec.Spec.Zone), &rec.Spec.RecordType, &rec.Spec.Integration)
	for i := range rec.Finalizers {
		intern(&rec.Finalizers[i])
	}
	for i := range rec.Status.Conditions {
		cond := &rec.Status.Conditions[i]
		intern(&cond.Type, (*string)(&cond.Status), &cond.Reason, &cond.Message)
	}
	for i := range rec.Status.Published {
		set := &rec.Status.Published[i]
		intern(&set.Integration, &set.Zone, &set.RecordType)
		if set.Name == rec.Status.FQDN {
			set.Name = rec.Status.FQDN // one copy is enough
		}
	}
	return rec, nil
}

func intern(texts ...*string) {
	for _, text := range texts {
		*text = unique.Make(*text).Value()
	}
}
