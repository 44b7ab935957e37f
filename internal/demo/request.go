package demo

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/kube"
	"github.com/skein-project/skein/internal/remote"
)

// attemptTimeout bounds one request, so that a lost packet does not use up the whole wait.
const attemptTimeout = 3 * time.Second

// awaitName waits until the hostname leads to the gateway's address.
func (d *demo) awaitName(ctx context.Context, address string) error {
	hostname := d.opts.Hostname

	// Asking a resolver before the record is written would make it cache the absence.
	err := remote.Await(ctx, "the record of "+hostname, func() error {
		var records v1alpha1.DNSRecordList
		if err := d.Front.List(ctx, &records, client.InNamespace(d.opts.Namespace)); err != nil {
			return err
		}
		i := slices.IndexFunc(records.Items, func(r v1alpha1.DNSRecord) bool { return r.Status.FQDN == hostname })
		if i < 0 {
			return fmt.Errorf("%s has made no DNSRecord for it yet; see `kubectl --context %s get dnsintegrations`", d.Front.Context, d.Front.Context)
		}
		if why := kube.NotReady(&records.Items[i]); why != "" {
			return fmt.Errorf("DNSRecord %s: %s", records.Items[i].Name, why)
		}
		return nil
	})
	if err != nil {
		return err
	}

	var found []string
	err = remote.Await(ctx, "this machine to resolve "+hostname, func() error {
		if found, err = net.DefaultResolver.LookupHost(ctx, hostname+"."); err != nil {
			return err
		}
		// Some load balancers have a name, whose addresses change.
		if net.ParseIP(address) != nil && !slices.Contains(found, address) {
			return fmt.Errorf("it resolves to %s, and not to the gateway's %s", strings.Join(found, ", "), address)
		}
		return nil
	})
	if err != nil {
		return err
	}
	d.progress.Done("DNS has the record that Skein wrote: %s is %s", hostname, strings.Join(found, ", "))
	return nil
}

// awaitAnswer requests url until a pod of the back cluster answers, and returns that pod's name.
func (d *demo) awaitAnswer(ctx context.Context, url string) (pod string, err error) {
	err = remote.Await(ctx, "an answer from "+url, func() error {
		if pod, err = ask(ctx, url, d.opts.Hostname); err != nil {
			return err
		}
		if err := d.Back.Get(ctx, client.ObjectKey{Namespace: d.opts.Namespace, Name: pod}, &corev1.Pod{}); err != nil {
			return fmt.Errorf("pod %q answered; look for it in %s: %w", pod, d.Back.Context, err)
		}
		return nil
	})
	if err != nil {
		return "", err
	}
	d.progress.Done("GET %s went through %s, and pod %s in %s answered", url, d.Front.Context, pod, d.Back.Context)
	return pod, nil
}

// ask makes one request, with no proxy, and returns the pod that echo-basic says it is.
func ask(ctx context.Context, url, host string) (string, error) {
	return askWith(ctx, &http.Client{Timeout: attemptTimeout, Transport: &http.Transport{DisableKeepAlives: true}}, url, host)
}

func askWith(ctx context.Context, direct *http.Client, url, host string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return "", err
	}
	req.Host = host
	resp, err := direct.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return "", fmt.Errorf("the gateway answers %s; see `skein status`", resp.Status)
	}
	var echo struct {
		Pod string `json:"pod"`
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&echo); err != nil || echo.Pod == "" {
		return "", errors.New("the answer names no pod; --backend-image must be Gateway API's echo-basic")
	}
	return echo.Pod, nil
}

// urlHost brackets an IPv6 address.
func urlHost(address string) string {
	if ip, err := netip.ParseAddr(address); err == nil && ip.Is6() {
		return "[" + address + "]"
	}
	return address
}
