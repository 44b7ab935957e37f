---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: dnsintegrations.skein.dev
spec:
  group: skein.dev
  names:
    categories:
    - skein
    kind: DNSIntegration
    listKind: DNSIntegrationList
    plural: dnsintegrations
    singular: dnsintegration
  scope: Cluster
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.provider.name
      name: Provider
      type: string
    - jsonPath: .spec.zones
      name: Zones
      type: string
    - jsonPath: .status.ownerID
      name: Owner
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - jsonPath: .status.conditions[?(@.type=="Ready")].reason
      name: Reason
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: |-
          DNSIntegration connects Skein to a DNS service that holds some zones.
          It runs as a Deployment of its own, the only process that is given the service's credentials.
          Deleting it leaves its records in the zones.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: DNSIntegrationSpec says which service holds which zones,
              and how to reach it.
            properties:
              env:
                description: Env holds the provider's settings.
                items:
                  description: DNSVariable is an environment variable of a provider.
                  properties:
                    name:
                      description: Name is the variable's name.
                      maxLength: 253
                      pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                      type: string
                    value:
                      description: 'Value is passed on as it is written: $(NAME) is
                        not expanded.'
                      type: string
                  required:
                  - name
                  type: object
                maxItems: 64
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
              ownerID:
                description: |-
                  OwnerID marks the record sets that this cluster owns. By default it is derived from the
                  cluster's identity. Set it to an earlier cluster's status.ownerID to take over that cluster's
                  sets. Two running clusters must never have the same one.
                maxLength: 32
                type: string
                x-kubernetes-validations:
                - message: must be lower-case letters, digits and inner hyphens, because
                    it becomes part of a DNS name
                  rule: self.matches('^[a-z0-9]([-a-z0-9]*[a-z0-9])?$')
              provider:
                description: Provider is the kind of DNS service.
                properties:
                  name:
                    description: Name is the provider's name. rfc2136 serves BIND
                      and other servers that take dynamic updates.
                    enum:
                    - rfc2136
                    type: string
                required:
                - name
                type: object
              secretRef:
                description: SecretRef names a Secret in skein-system that holds more
                  settings. They win over env.
                properties:
                  keys:
                    description: Keys picks and renames keys. Without it, every key
                      becomes a variable of the same name.
                    items:
                      description: DNSSecretKey makes one key of a Secret a variable.
                      properties:
                        key:
                          description: Key is the key in the Secret.
                          maxLength: 253
                          pattern: ^[-._A-Za-z0-9]+$
                          type: string
                        name:
                          description: Name is the variable's name.
                          maxLength: 253
                          pattern: ^[A-Za-z_][A-Za-z0-9_]*$
                          type: string
                      required:
                      - key
                      - name
                      type: object
                    maxItems: 64
                    type: array
                    x-kubernetes-list-map-keys:
                    - name
                    x-kubernetes-list-type: map
                  name:
                    description: Name is the Secret's name.
                    maxLength: 253
                    pattern: ^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$
                    type: string
                required:
                - name
                type: object
              sources:
                description: Sources are the kinds of object from which DNSRecords
                  are made for this integration.
                items:
                  description: DNSSource is a kind of object from which DNSRecords
                    are made.
                  enum:
                  - gateway
                  type: string
                type: array
                x-kubernetes-list-type: set
              zones:
                description: Zones must already exist at the provider. Removing one
                  from this list leaves its records in place.
                items:
                  description: |-
                    DNSZone is the name of a zone. Case, a trailing dot and surrounding spaces make no difference.
                    Its length leaves room for the names of ownership markers.
                  maxLength: 190
                  type: string
                  x-kubernetes-validations:
                  - message: must be a domain name in ASCII, such as example.com
                    rule: self.matches(r'^\s*[\w-]{1,63}(\.[\w-]{1,63})*\.?\s*$')
                maxItems: 256
                minItems: 1
                type: array
                x-kubernetes-list-type: set
            required:
            - provider
            - zones
            type: object
          status:
            description: DNSIntegrationStatus says whether the provider runs and can
              read its zones.
            properties:
              conditions:
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deployment:
                description: Deployment is the name of the provider's Deployment in
                  skein-system.
                type: string
              ownerID:
                description: OwnerID is the owner that this integration's markers
                  name.
                type: string
              report:
                description: Report is written by the provider's pod.
                properties:
                  problem:
                    description: Problem is empty if every zone works. Otherwise it
                      names the cause and the fix.
                    type: string
                  revision:
                    description: Revision identifies the settings that the pod ran
                      with.
                    type: string
                type: object
              revision:
                description: Revision identifies the current settings. A provider
                  pod with other settings writes nothing.
                type: string
            type: object
        required:
        - spec
        type: object
        x-kubernetes-validations:
        - message: 'metadata.name: use at most 63 characters, because it becomes part
            of a finalizer and a label'
          rule: size(self.metadata.name) <= 63
    served: true
    storage: true
    subresources:
      status: {}
