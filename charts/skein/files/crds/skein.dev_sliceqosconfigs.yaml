---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: sliceqosconfigs.skein.dev
spec:
  group: skein.dev
  names:
    categories:
    - skein
    kind: SliceQoSConfig
    listKind: SliceQoSConfigList
    plural: sliceqosconfigs
    singular: sliceqosconfig
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - jsonPath: .spec.priority
      name: Priority
      type: integer
    - jsonPath: .spec.bandwidthGuaranteedKbps
      name: Guaranteed
      type: integer
    - jsonPath: .spec.bandwidthCeilingKbps
      name: Ceiling
      type: integer
    - jsonPath: .spec.dscpClass
      name: DSCP
      type: string
    - jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    name: v1alpha1
    schema:
      openAPIV3Schema:
        description: SliceQoSConfig is a profile that slices name in standardQosProfileName.
          It lives in the project's namespace on the hub.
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
            default: {}
            description: QoSProfile shapes what a slice sends from each cluster to
              the others. Each slice that uses it has the rates to itself.
            properties:
              bandwidthCeilingKbps:
                description: BandwidthCeilingKbps is the most that the slice may send,
                  in kilobits a second. 0 is no limit.
                format: int32
                maximum: 100000000
                minimum: 0
                type: integer
              bandwidthGuaranteedKbps:
                description: BandwidthGuaranteedKbps is what it gets however much
                  other slices send. It needs the Cluster's spec.gateway.uplinkKbps.
                format: int32
                maximum: 100000000
                minimum: 0
                type: integer
              dscpClass:
                description: DSCPClass is set on the slice's packets, inside the tunnel.
                  If empty, they keep the one that their pod gave them.
                enum:
                - Default
                - AF11
                - AF12
                - AF13
                - AF21
                - AF22
                - AF23
                - AF31
                - AF32
                - AF33
                - AF41
                - AF42
                - AF43
                - EF
                type: string
              priority:
                default: 1
                description: 'Priority says who gets the uplink beyond the guarantees:
                  0 first, and 3 last. Equals share it.'
                format: int32
                maximum: 3
                minimum: 0
                type: integer
            type: object
            x-kubernetes-validations:
            - fieldPath: .bandwidthGuaranteedKbps
              message: is more than bandwidthCeilingKbps; lower it, or raise the ceiling
              rule: '!has(self.bandwidthGuaranteedKbps) || !has(self.bandwidthCeilingKbps)
                || self.bandwidthCeilingKbps == 0 || self.bandwidthGuaranteedKbps
                <= self.bandwidthCeilingKbps'
        type: object
    served: true
    storage: true
    subresources: {}
