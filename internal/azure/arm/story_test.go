package arm

import (
	"net/http"
	"strings"
	"testing"

	"github.com/skein-project/skein/internal/azure/armtest"
)

func TestAStorageAccountFromStartToEnd(t *testing.T) {
	azure, ctx := armtest.Start(t), t.Context()
	account, secret := azure.Account("default")
	c := mustClient(t, account, secret, "", &Budgets{})
	finish := func(p Progress, err error) error {
		for polls := 0; p.Token != ""; polls++ {
			if polls == 20 {
				t.Fatal("the operation does not end")
			}
			p, err = c.Poll(ctx, p.Token)
		}
		return err
	}
	const group = "/subscriptions/" + armtest.Subscription + "/resourceGroups/shop"
	const store = group + "/providers/Microsoft.Storage/storageAccounts/shopfiles"
	create := func() error {
		return finish(c.Put(ctx, store, "2023-01-01", []byte(`{"location":"westus2","kind":"StorageV2","sku":{"name":"Standard_LRS"}}`), ""))
	}
	if err := c.Check(ctx); err != nil {
		t.Fatal(err)
	}
	if err := finish(c.Put(ctx, group, "2021-04-01", []byte(`{"location":"westus2"}`), "")); err != nil {
		t.Fatal(err)
	}

	azure.Unregister("Microsoft.Storage")
	err := create()
	if mustFail(t, err).RetryAfter == 0 {
		t.Fatalf("the provider is not being registered: %v", err)
	}
	for i := 0; i < 10 && err != nil; i++ {
		err = create()
	}
	if err != nil {
		t.Fatal(err)
	}
	if keys, err := c.Action(ctx, store, "listKeys", "2023-01-01"); !strings.Contains(string(keys), "key1") {
		t.Errorf("got the keys %s, %v", keys, err)
	}
	if items, err := c.List(ctx, group+"/resources", "2021-04-01"); len(items) != 1 {
		t.Errorf("the group holds %s, %v", items, err)
	}

	azure.Inject(armtest.Fault{Method: http.MethodPut, Times: 1, FailOperation: true})
	if err := create(); !mustFail(t, err).Final {
		t.Errorf("a failed operation: got %v", err)
	}
	azure.Inject(armtest.Fault{Method: http.MethodPut, Times: 1, ExpireOperation: true})
	if err := create(); outcome(err) != "lost" {
		t.Errorf("an expired operation: got %v", err)
	}

	if err := finish(c.Delete(ctx, group, "2021-04-01")); err != nil {
		t.Fatal(err)
	}
	if left, err := c.Get(ctx, store, "2023-01-01"); left != nil || err != nil {
		t.Errorf("after the delete: got %s, %v", left, err)
	}
}
