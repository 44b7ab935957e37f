# The operator fills in each caBundle. docs/admission.md lists the rules.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: skein-hub
webhooks:
  # A write that goes unchecked destroys nothing, and its conditions say what is wrong.
  - name: write.hub.skein.dev
    failurePolicy: Ignore
    rules:
      - apiGroups: [skein.dev]
        apiVersions: [v1alpha1]
        resources: [projects, clusters, sliceconfigs, sliceqosconfigs]
        operations: [CREATE, UPDATE]
    matchConditions:
      - name: spec-changes
        expression: oldObject == null || object.?spec != oldObject.?spec
      # The hub makes a project's first profile before the Project's status names the namespace.
      - name: not-the-hubs-profile
        expression: request.kind.kind != 'SliceQoSConfig' || request.userInfo.username != 'system:serviceaccount:skein-system:skein-operator'
    clientConfig:
      service: {namespace: skein-system, name: skein-webhook, path: /admit}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 5
  - name: delete.hub.skein.dev
    failurePolicy: Fail
    rules:
      - apiGroups: [skein.dev]
        apiVersions: [v1alpha1]
        resources: [projects, clusters, sliceqosconfigs]
        operations: [DELETE]
    matchConditions:
      - name: not-already-deleted
        expression: '!has(oldObject.metadata.deletionTimestamp)'
      # These finish a deletion that someone else began, and must not depend on the webhook.
      - name: not-cleaning-up
        expression: >-
          !(request.userInfo.username in [
            'system:kube-controller-manager',
            'system:serviceaccount:kube-system:namespace-controller',
            'system:serviceaccount:kube-system:generic-garbage-collector',
            'system:serviceaccount:skein-system:skein-operator'])
    clientConfig:
      service: {namespace: skein-system, name: skein-webhook, path: /admit}
    admissionReviewVersions: [v1]
    sideEffects: None
    timeoutSeconds: 10
