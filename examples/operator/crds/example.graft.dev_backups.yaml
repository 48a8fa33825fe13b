---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: backups.example.graft.dev
spec:
  conversion:
    strategy: Webhook
    webhook:
      clientConfig:
        url: https://127.0.0.1:9443/convert
      conversionReviewVersions:
      - v1
  group: example.graft.dev
  names:
    kind: Backup
    listKind: BackupList
    plural: backups
    singular: backup
  scope: Namespaced
  versions:
  - name: v1
    schema:
      openAPIV3Schema:
        description: Backup copies volumes on a schedule.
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
            description: BackupSpec says what to copy, and when.
            properties:
              mode:
                enum:
                - Full
                - Incremental
                type: string
              schedule:
                description: Schedule says when a backup runs.
                properties:
                  cron:
                    type: string
                  timeZone:
                    type: string
                required:
                - cron
                type: object
              timeoutSeconds:
                format: int32
                type: integer
              volumes:
                items:
                  description: Volume is one volume to copy.
                  properties:
                    encrypted:
                      type: boolean
                    name:
                      type: string
                    path:
                      type: string
                  required:
                  - name
                  type: object
                type: array
                x-kubernetes-list-map-keys:
                - name
                x-kubernetes-list-type: map
            required:
            - schedule
            type: object
          status:
            description: BackupStatus is what the operator has seen.
            properties:
              encryptedVolumes:
                format: int32
                type: integer
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Backup copies volumes on a schedule.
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
            description: BackupSpec says what to copy, and when.
            properties:
              mode:
                enum:
                - Full
                - Delta
                type: string
              notify:
                type: string
              schedule:
                type: string
              timeout:
                type: string
              volumes:
                additionalProperties:
                  description: Volume is one volume to copy.
                  properties:
                    path:
                      type: string
                  type: object
                type: object
            required:
            - schedule
            type: object
          status:
            description: BackupStatus is what the operator has seen.
            properties:
              observedGeneration:
                format: int64
                type: integer
            type: object
        required:
        - spec
        type: object
    served: true
    storage: false
    subresources:
      status: {}
