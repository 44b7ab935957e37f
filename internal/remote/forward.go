package remote

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// CallPod sends one HTTP request to a port on a pod's loopback, as through `kubectl port-forward`, and returns
// the body of a 200. It opens no local port, so no other user of this machine can reach the pod meanwhile.
func (c *Cluster) CallPod(ctx context.Context, pod *corev1.Pod, port int, req *http.Request) ([]byte, error) {
	type answer struct {
		body []byte
		err  error
	}
	done := make(chan answer, 1)
	go func() { // because dialing takes no context
		conn, err := c.dialPod(pod)
		if err != nil {
			done <- answer{err: fmt.Errorf("forward a port: %w", err)}
			return
		}
		defer conn.Close()
		defer context.AfterFunc(ctx, func() { conn.Close() })()
		body, err := exchange(conn, port, req)
		done <- answer{body, err}
	}()
	select {
	case a := <-done:
		return a.body, a.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// dialPod tries WebSockets, which pass proxies, and then SPDY, which every API server has.
func (c *Cluster) dialPod(pod *corev1.Pod) (httpstream.Connection, error) {
	core, err := corev1client.NewForConfig(c.Config)
	if err != nil {
		return nil, err
	}
	url := core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").Timeout(0).URL()
	tunnel, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.Config)
	if err != nil {
		return nil, err
	}
	transport, upgrader, err := spdy.RoundTripperFor(c.Config)
	if err != nil {
		return nil, err
	}
	direct := spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url)
	conn, _, err := portforward.NewFallbackDialerForStreaming(tunnel, direct, func(err error) bool {
		return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err)
	}).Dial(portforward.PortForwardProtocolV1Name)
	return conn, err
}

// exchange opens the pair of streams that stand for one TCP connection. On the first the kubelet says why the second failed.
func exchange(conn httpstream.Connection, port int, req *http.Request) ([]byte, error) {
	open := func(streamType string) (httpstream.Stream, error) {
		header := http.Header{}
		header.Set(corev1.StreamType, streamType)
		header.Set(corev1.PortHeader, strconv.Itoa(port))
		header.Set(corev1.PortForwardRequestIDHeader, "0")
		return conn.CreateStream(header)
	}
	faults, err := open(corev1.StreamTypeError)
	if err != nil {
		return nil, err
	}
	faults.Close() // our half only
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return nil, err
	}
	// Streams share a connection, so one that is not read can hold up the other.
	fault := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(faults) // a broken connection shows on the other stream
		fault <- text
	}()

	var resp *http.Response
	if err = req.Write(data); err == nil {
		resp, err = http.ReadResponse(bufio.NewReader(data), req)
	}
	if err != nil {
		data.Close() // the kubelet ends the first stream only after both halves of this one
		if text := <-fault; len(text) > 0 {
			err = errors.New(string(text))
		}
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	if err == nil && resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%.1000s", bytes.TrimSpace(body))
	}
	return body, err
}
