# Types of Vault that are made without graft, and then taken over. Nothing listens at the addresses that these name.
setup:
  - {type: vault_auth_backend, values: {type: approle}}
  - {type: vault_auth_backend, values: {type: kubernetes}}
  - {type: vault_approle_auth_backend_role, values: {role_name: given}}
  - {type: vault_mount, values: {path: pki, type: pki}}
  - {type: vault_mount, values: {path: root, type: pki}}
  - {type: vault_mount, values: {path: intermediate, type: pki}}
  - {type: vault_mount, values: {path: ssh, type: ssh}}
  - {type: vault_mount, values: {path: transit, type: transit}}
  - {type: vault_pki_secret_backend_root_cert, values: {backend: pki, type: internal, common_name: ca, ttl: "86400"}}
  - {type: vault_pki_secret_backend_role, values: {backend: pki, name: given, allow_any_name: true}}
  - {name: entity, type: vault_identity_entity, values: {name: someone}}
  - {name: group, type: vault_identity_group, values: {name: given, external_policies: true, external_member_entity_ids: true}}
  - {type: vault_identity_oidc_key, values: {name: signing, allowed_client_ids: ["*"]}}
named:
  vault_approle_auth_backend_role: {role_name: a}
  vault_auth_backend: {type: userpass}
  vault_generic_endpoint: {path: auth/approle/role/endpoint, data_json: '{"token_ttl":60}', ignore_absent_fields: true}
  vault_generic_secret: {path: secret/generic, data_json: '{"a":"b"}'}
  vault_identity_entity: {name: a}
  vault_identity_group: {name: a}
  vault_identity_oidc_client: {name: a, key: signing}
  vault_identity_oidc_key: {name: a}
  vault_jwt_auth_backend:
    path: jwt
    jwt_validation_pubkeys:
    - |-
      -----BEGIN CERTIFICATE-----
      MIIBdTCCARugAwIBAgIUXxeVn0pUWct63WjtdEyVisUW0PcwCgYIKoZIzj0EAwIw
      DzENMAsGA1UEAwwEdGVzdDAgFw0yNzAxMDMxNDE2MTlaGA8yMTI2MTIxMDE0MTYx
      OVowDzENMAsGA1UEAwwEdGVzdDBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABBNn
      KV6UqdFwpqBJZfg+sbAdSL+49U6NiqyhN7DIAnOgZ8EYDPw0/KiHVA/6lzte8jzJ
      hZZBVG+852+H6sF/QemjUzBRMB0GA1UdDgQWBBQeltpfXqUFHafugJCv1n8bl+oZ
      gjAfBgNVHSMEGDAWgBQeltpfXqUFHafugJCv1n8bl+oZgjAPBgNVHRMBAf8EBTAD
      AQH/MAoGCCqGSM49BAMCA0gAMEUCIQCOwISCJVvv3ZiCKPgpmWSWykj7NftkYDXN
      tANa6SV0zAIgfL8TxXQjUDueNayXUBVwyACyFd7Z88XRequr3l8v9bA=
      -----END CERTIFICATE-----
  vault_kubernetes_auth_backend_role: {role_name: a, bound_service_account_names: [a], bound_service_account_namespaces: [a]}
  vault_kv_secret_v2: {mount: secret, name: a, data_json: '{"a":"b"}'}
  vault_mount: {path: kv, type: kv}
  vault_password_policy: {name: a, policy: "length=8\nrule \"charset\" { charset=\"ab\" }"}
  vault_pki_secret_backend_role: {backend: pki, name: a}
  vault_policy: {name: a, policy: "# none"}
  vault_quota_rate_limit: {name: a, path: transit/, rate: 5000}
  vault_ssh_secret_backend_ca: {backend: ssh, generate_signing_key: true, key_type: ed25519}
  vault_ssh_secret_backend_role: {backend: ssh, name: a, key_type: ca, allow_user_certificates: true}
  vault_token_auth_backend_role: {role_name: a}
  vault_transit_secret_backend_key: {backend: transit, name: a, deletion_allowed: true}
unnamed:
  vault_approle_auth_backend_role_secret_id: {role_name: given}
  vault_identity_group_member_entity_ids: {group_id: <group.id>, member_entity_ids: [<entity.id>]}
  vault_identity_group_policies: {group_id: <group.id>, policies: [p]}
  vault_kubernetes_auth_backend_config: {kubernetes_host: "https://127.0.0.1:1", disable_local_ca_jwt: true}
  vault_kv_secret_backend_v2: {mount: secret, max_versions: 20}
  vault_pki_secret_backend_cert: {backend: pki, name: given, common_name: leaf, ttl: "3600"}
  vault_pki_secret_backend_config_urls: {backend: pki, issuing_certificates: ["http://127.0.0.1:1/ca"]}
  vault_pki_secret_backend_intermediate_cert_request: {backend: intermediate, type: internal, common_name: intermediate}
  vault_pki_secret_backend_root_cert: {backend: root, type: internal, common_name: root, ttl: "86400"}
  vault_token: {policies: [reader], ttl: 1h, no_parent: true}
