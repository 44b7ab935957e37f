package gateway

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	gatewayv1 "sigs.k8s.io/gateway-api/apis/v1"

	"github.com/skein-project/skein/api/v1alpha1"
	"github.com/skein-project/skein/internal/gateway/provision"
	"github.com/skein-project/skein/internal/testenv"
)

const withParameters = `spec: {gatewayClassName: skein, listeners: [{name: http, port: 80, protocol: HTTP}],
	infrastructure: {parametersRef: {group: skein.dev, kind: NginxProxy, name: own}}}`

// shaped makes a Gateway and its NginxProxy.
func (r *rig) shaped(spec string) (*gatewayv1.Gateway, *v1alpha1.NginxProxy) {
	r.t.Helper()
	own := create(r, &v1alpha1.NginxProxy{}, "own", "spec: {%s}", spec)
	return create(r, &gatewayv1.Gateway{}, "edge", withParameters), own
}

// mustLack checks that obj does not exist.
func (r *rig) mustLack(obj client.Object) {
	r.t.Helper()
	if err := r.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj); !apierrors.IsNotFound(err) {
		r.t.Errorf("%T %s: got %v, want it not to exist", obj, obj.GetName(), err)
	}
}

// mustKeep checks that obj still exists, and was not made anew.
func (r *rig) mustKeep(obj client.Object) {
	r.t.Helper()
	uid := obj.GetUID()
	if testenv.Must(r.t, r.Get(r.t.Context(), client.ObjectKeyFromObject(obj), obj)); obj.GetUID() != uid {
		r.t.Errorf("%T %s was made anew", obj, obj.GetName())
	}
}

func (r *rig) awaitProblem(gw *gatewayv1.Gateway, text string) {
	r.t.Helper()
	r.await(gw, func() bool {
		c := meta.FindStatusCondition(gw.Status.Conditions, "Programmed")
		return c != nil && strings.Contains(c.Message, text)
	})
}

func missingParametersStartNothing(t *testing.T, r *rig) {
	gw := create(r, &gatewayv1.Gateway{}, "edge", withParameters)
	r.awaitGateway(gw, "Accepted", "InvalidParameters")
	for _, obj := range append(proxyKinds(), &corev1.Service{}) {
		r.mustLack(of(gw, obj))
	}

	own := create(r, &v1alpha1.NginxProxy{}, "own", "spec: {workerProcesses: 3}")
	account, deployment, svc := r.objectsOf(gw)
	r.awaitGateway(gw, "Accepted", "Accepted")
	r.delete(own)
	r.awaitGateway(gw, "Accepted", "InvalidParameters")
	r.mustKeep(account)
	r.mustKeep(deployment)
	r.mustKeep(svc)
	bootstrap := of(gw, &corev1.ConfigMap{})
	if r.await(bootstrap, nil); bootstrap.Data["settings.json"] != `{"workers":3}` {
		t.Errorf("a new pod would start from %v", bootstrap.Data)
	}
}

func settingsRestartNoPod(t *testing.T, r *rig) {
	gw, own := r.shaped("")
	_, deployment, svc := r.objectsOf(gw)
	r.patch(own, "spec: {logging: {errorLevel: debug}, compression: {}, metrics: {disable: true}, ipFamily: dual}")
	r.await(svc, func() bool { return *svc.Spec.IPFamilyPolicy == corev1.IPFamilyPolicyPreferDualStack })
	bootstrap := of(gw, &corev1.ConfigMap{})
	r.await(bootstrap, func() bool { return strings.Contains(bootstrap.Data["settings.json"], "debug") })
	if r.mustKeep(deployment); deployment.Generation != 1 {
		t.Errorf("settings took the Deployment to generation %d", deployment.Generation)
	}
	r.patch(own, "spec: {tableMemoryMiB: 128}")
	before := deployment.Spec.Template.Annotations["skein.dev/started-with"]
	r.await(deployment, func() bool { return deployment.Spec.Template.Annotations["skein.dev/started-with"] != before })
}

func serviceFollowsItsParameters(t *testing.T, r *rig) {
	gw, own := r.shaped("kubernetes: {service: {type: ClusterIP}}")
	_, _, svc := r.objectsOf(gw)
	r.await(gw, func() bool {
		return len(gw.Status.Addresses) == 1 && gw.Status.Addresses[0].Value == svc.Spec.ClusterIP
	})
	r.patch(own, "spec: {kubernetes: {service: {type: NodePort, externalTrafficPolicy: Local, nodePorts: [{listenerPort: 53, port: 30053}]}}}")
	r.patch(gw, "spec: {listeners: [{name: tcp, port: 53, protocol: TCP}, {name: udp, port: 53, protocol: UDP}]}")
	r.await(svc, func() bool {
		ports := svc.Spec.Ports
		return len(ports) == 2 && ports[1].Name == "port-53-udp" && ports[0].NodePort == 30053 && ports[1].NodePort == 30053
	})
	r.patch(own, "spec: {kubernetes: {service: {type: ClusterIP}}}")
	r.await(svc, func() bool { return svc.Spec.Type == corev1.ServiceTypeClusterIP })
	r.patch(svc, "spec: {selector: {stray: label}}")
	r.await(svc, func() bool { return svc.Spec.Selector["stray"] == "" })

	r.patch(own, "spec: {kubernetes: {service: {type: LoadBalancer, loadBalancerClass: a.test/lb, loadBalancerSourceRanges: [192.0.2.9]}}}")
	r.patch(gw, "spec: {addresses: [{value: 192.0.2.7}]}")
	r.await(svc, func() bool { return svc.Spec.LoadBalancerIP == "192.0.2.7" && len(svc.Spec.ExternalIPs) == 0 })
	r.patch(own, "spec: {kubernetes: {service: {loadBalancerClass: 'a typo'}}}")
	r.awaitProblem(gw, "change the loadBalancerClass")
	r.mustKeep(svc)
	r.patch(own, "spec: {kubernetes: {service: {loadBalancerClass: b.test/lb}}}")
	r.await(svc, func() bool { return *svc.Spec.LoadBalancerClass == "b.test/lb" })

	// The patch of the Service stands for a webhook, which can give a class only as it becomes a LoadBalancer.
	r.patch(own, "spec: {kubernetes: {service: {type: ClusterIP, loadBalancerClass: null}}}")
	r.await(svc, func() bool { return svc.Spec.Type == corev1.ServiceTypeClusterIP })
	r.await(gw, func() bool { return len(gw.Status.Addresses) == 1 }) // so that losing it shows the next pass
	r.stopOperator()
	r.patch(svc, "metadata: {annotations: {theirs: kept}}, spec: {type: LoadBalancer, loadBalancerClass: theirs.test/lb, externalIPs: [192.0.2.8]}")
	r.patch(own, "spec: {kubernetes: {service: {type: LoadBalancer}}}")
	r.startOperator()
	r.await(gw, func() bool { return len(gw.Status.Addresses) == 0 })
	r.mustWriteNothing()
	svc = &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: svc.Namespace, Name: svc.Name, UID: svc.UID}}
	if r.mustKeep(svc); svc.Annotations["theirs"] != "kept" || svc.Spec.LoadBalancerClass == nil || len(svc.Spec.ExternalIPs) != 1 {
		t.Errorf("the Service lost another's fields: %+v", svc)
	}
}

func scalingIsHandedOver(t *testing.T, r *rig) {
	gw, own := r.shaped("kubernetes: {deployment: {replicas: 3, podDisruptionBudget: {maxUnavailable: 1}, container: {resources: {limits: {cpu: '0.5'}}}}}")
	_, deployment, _ := r.objectsOf(gw)
	r.await(deployment, func() bool { return *deployment.Spec.Replicas == 3 })
	r.patch(deployment, "spec: {replicas: 1}")
	r.await(deployment, func() bool { return *deployment.Spec.Replicas == 3 })

	r.patch(own, "spec: {kubernetes: {deployment: {autoscaling: {enable: true, maxReplicas: 9, targetMemoryUtilizationPercentage: 70, behavior: {scaleDown: {stabilizationWindowSeconds: 9}}}}}}")
	scaler, budget := of(gw, &autoscalingv2.HorizontalPodAutoscaler{}), of(gw, &policyv1.PodDisruptionBudget{})
	r.await(scaler, func() bool {
		return *scaler.Spec.MinReplicas == 3 && scaler.Spec.Metrics[0].Resource.Name == corev1.ResourceMemory
	})
	r.patch(budget, "spec: {maxUnavailable: 2}")
	r.await(budget, func() bool { return budget.Spec.MaxUnavailable.IntVal == 1 })
	if r.mustKeep(deployment); *deployment.Spec.Replicas != 3 {
		t.Errorf("the autoscaler starts from %d pods, want 3", *deployment.Spec.Replicas)
	}
	r.patch(deployment, "spec: {replicas: 7}")
	r.awaitGateway(gw, "Accepted", "Accepted")
	r.mustWriteNothing()

	r.patch(own, "spec: {kubernetes: null}")
	r.awaitGone(scaler)
	r.awaitGone(budget)
}

func oldPodsOutlastASwitch(t *testing.T, r *rig) {
	gw, own := r.shaped("")
	r.bringUp(gw)
	_, deployment, svc := r.objectsOf(gw)
	daemons := of(gw, &appsv1.DaemonSet{})
	r.patch(own, "spec: {kubernetes: {daemonSet: {}}}")
	r.await(daemons, nil)
	r.await(gw, func() bool {
		return len(gw.Status.Addresses) > 0 && says(gw, gw.Status.Conditions, v1alpha1.ConditionServing, "Serving")
	})
	r.mustWriteNothing()
	r.mustKeep(deployment)
	testenv.Must(t, r.Status().Patch(t.Context(), daemons, r.patchOf("status: {desiredNumberScheduled: 2, numberReady: 2}")))
	r.awaitGone(deployment)
	r.awaitGateway(gw, v1alpha1.ConditionServing, "Serving")

	r.patch(own, "spec: {kubernetes: null}")
	r.await(deployment, nil)
	r.mustKeep(daemons)
	r.bringUp(gw)
	r.awaitGone(daemons)
	r.mustKeep(svc)
}

func onlyAClassRunsCode(t *testing.T, r *rig) {
	gw, own := r.shaped(`kubernetes: {deployment: {container: {image: {tag: plus}, volumeMounts: [{name: more, mountPath: /more}], hostPorts: [{port: 80, containerPort: 80}]},
		pod: {volumes: [{name: more, emptyDir: {}}]}, patches: [{value: {spec: {minReadySeconds: 4}}}]}}`)
	r.awaitGateway(gw, "Accepted", "InvalidParameters")
	r.mustLack(of(gw, &appsv1.Deployment{}))

	r.MustCreate(t, &gatewayv1.GatewayClass{ObjectMeta: metav1.ObjectMeta{Name: "shaped"}, Spec: gatewayv1.GatewayClassSpec{
		ControllerName: v1alpha1.GatewayControllerName,
		ParametersRef:  &gatewayv1.ParametersReference{Group: "skein.dev", Kind: "NginxProxy", Name: own.Name, Namespace: new(gatewayv1.Namespace(r.namespace))},
	}})
	r.patch(gw, "spec: {gatewayClassName: shaped, infrastructure: null}")
	_, deployment, _ := r.objectsOf(gw)
	if c := deployment.Spec.Template.Spec.Containers[0]; c.Image != "skein.test/skein:plus" || c.Ports[1].HostPort != 80 || deployment.Spec.MinReadySeconds != 4 {
		t.Errorf("the class gave %+v", deployment.Spec)
	}
	r.patch(own, "spec: {kubernetes: {deployment: {patches: [{value: {spec: {typo: 1}}}]}}}")
	r.awaitProblem(gw, "spec.typo")
	r.mustKeep(deployment)
}

// One such object would stop the operator from listing any.
func undecodableValuesAreRefused(t *testing.T, r *rig) {
	own := create(r, &v1alpha1.NginxProxy{}, "own", "spec: {}")
	for _, fields := range []string{
		"container: {resources: {limits: {cpu: '1e1.5'}}}",
		"container: {resources: {limits: {cpu: '1e999999999'}}}",
		"podDisruptionBudget: {minAvailable: 3000000000}",
	} {
		if err := r.Patch(t.Context(), own, r.patchOf("spec: {kubernetes: {deployment: {%s}}}", fields), client.DryRunAll); !apierrors.IsInvalid(err) {
			t.Errorf("%s: got %v, want it refused", fields, err)
		}
	}
}

func secretsAreKeptInStep(t *testing.T, r *rig) {
	source := func(name string, data map[string]string) *corev1.Secret {
		return &corev1.Secret{ObjectMeta: testenv.Named(v1alpha1.SystemNamespace, name), StringData: data}
	}
	license, registry := source("license", map[string]string{"license.jwt": "first\r\n", "other": "private"}), source("registry", map[string]string{corev1.DockerConfigJsonKey: "{}"})
	registry.Type = corev1.SecretTypeDockerConfigJson
	use := rbacv1.PolicyRule{APIGroups: []string{"security.openshift.io"}, Resources: []string{"securitycontextconstraints"}, ResourceNames: []string{"scc"}, Verbs: []string{"use"}}
	r.MustCreate(t, registry, source("ca", map[string]string{"ca.crt": "ca"}), source("client", map[string]string{"tls.crt": "crt", "tls.key": "key"}), source("one", map[string]string{"dataplane.key": "one"}),
		&rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: "scc"}, Rules: []rbacv1.PolicyRule{use}},
		&rbacv1.ClusterRoleBinding{ObjectMeta: metav1.ObjectMeta{Name: "scc"}, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: "scc"}, Subjects: []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: operatorUser}}})
	plain := r.config
	r.stopOperator()
	r.config.PullSecrets, r.config.SCC = []string{"registry"}, "scc"
	r.config.Plus = provision.Plus{LicenseSecret: "license", CASecret: "ca", ClientSecret: "client", Endpoint: "nim.test:443"}
	r.config.One = provision.One{KeySecret: "one", Host: "one.test", Port: 443}
	r.startOperator()
	gw := r.gateway("edge", 80)
	r.awaitProblem(gw, "Secret skein-system/license does not exist")
	r.MustCreate(t, license)

	_, deployment, _ := r.objectsOf(gw)
	create(r, &corev1.Pod{Spec: deployment.Spec.Template.Spec}, "restricted", "")
	credentials, bootstrap, role, binding := of(gw, &corev1.Secret{}), of(gw, &corev1.ConfigMap{}), of(gw, &rbacv1.Role{}), of(gw, &rbacv1.RoleBinding{})
	pull := &corev1.Secret{ObjectMeta: testenv.Named(r.namespace, deployment.Spec.Template.Spec.ImagePullSecrets[0].Name)}
	r.await(credentials, func() bool { return len(credentials.Data) == 5 && string(credentials.Data["license.jwt"]) == "first" })
	r.await(role, func() bool { return slices.Equal(role.Rules[0].ResourceNames, use.ResourceNames) })
	r.await(binding, func() bool { return binding.Subjects[0].Name == deployment.Spec.Template.Spec.ServiceAccountName })
	r.await(bootstrap, func() bool {
		return strings.Contains(bootstrap.Data["plus.conf"], "usage_report endpoint=nim.test:443;") && strings.Contains(bootstrap.Data["nginx-agent.conf"], "owner-name: "+r.namespace+"_edge")
	})

	r.patch(registry, `stringData: {.dockerconfigjson: '{"auths":{}}'}`)
	r.await(pull, func() bool { return string(pull.Data[corev1.DockerConfigJsonKey]) == `{"auths":{}}` })
	r.patch(license, "stringData: {license.jwt: second}")
	r.await(deployment, func() bool { return deployment.Generation == 2 })
	r.patch(credentials, "stringData: {license.jwt: edited}")
	r.await(credentials, func() bool { return string(credentials.Data["license.jwt"]) == "second" })
	r.delete(pull)
	r.await(pull, nil)
	r.delete(license)
	r.awaitProblem(gw, "does not exist")
	r.mustKeep(credentials)

	r.stopOperator()
	r.config = plain
	r.startOperator()
	for _, obj := range []client.Object{credentials, pull, role, binding} {
		r.awaitGone(obj)
	}
}
