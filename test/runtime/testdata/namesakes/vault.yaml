# The addresses that these name are on this machine, and nothing listens at them.
setup:
  - {name: alicloud, type: vault_auth_backend, values: {type: alicloud}}
  - {name: approle, type: vault_auth_backend, values: {type: approle}}
  - {name: aws, type: vault_auth_backend, values: {type: aws}}
  - {name: azure, type: vault_auth_backend, values: {type: azure}}
  - {name: cert, type: vault_auth_backend, values: {type: cert}}
  - {name: cf, type: vault_auth_backend, values: {type: cf}}
  - {name: gcp, type: vault_auth_backend, values: {type: gcp}}
  - {name: github, type: vault_auth_backend, values: {type: github}}
  - {name: jwt, type: vault_auth_backend, values: {type: jwt}}
  - {name: kubernetes, type: vault_auth_backend, values: {type: kubernetes}}
  - {name: ldap, type: vault_auth_backend, values: {type: ldap}}
  - {name: oci, type: vault_auth_backend, values: {type: oci}}
  - {name: okta, type: vault_auth_backend, values: {type: okta}}
  - {type: vault_mount, values: {path: aws, type: aws}}
  - {type: vault_mount, values: {path: azure, type: azure}}
  - {type: vault_mount, values: {path: consul, type: consul}}
  - {type: vault_mount, values: {path: database, type: database}}
  - {type: vault_mount, values: {path: kubernetes, type: kubernetes}}
  - {type: vault_mount, values: {path: kv, type: kv}}
  - {type: vault_mount, values: {path: ldap, type: ldap}}
  - {type: vault_mount, values: {path: mongodbatlas, type: mongodbatlas}}
  - {type: vault_mount, values: {path: nomad, type: nomad}}
  - {type: vault_mount, values: {path: pki, type: pki}}
  - {type: vault_mount, values: {path: rabbitmq, type: rabbitmq}}
  - {type: vault_mount, values: {path: ssh, type: ssh}}
  - {type: vault_mount, values: {path: terraform, type: terraform}}
  - {type: vault_mount, values: {path: transit, type: transit}}
  - {type: vault_mount, values: {path: alicloud, type: alicloud}}
  - {name: entity, type: vault_identity_entity, values: {name: someone}}
  - {name: group, type: vault_identity_group, values: {name: outside, type: external}}
  - {name: totp, type: vault_identity_mfa_totp, values: {issuer: test}}
  - {type: vault_identity_oidc_key, values: {name: signing, allowed_client_ids: ["*"]}}
named:
  vault_alicloud_auth_backend_role: {role: a, arn: "acs:ram::1234:role/a"}
  vault_alicloud_secret_backend_role: {mount: alicloud, name: a, role_arn: "acs:ram::1234:role/a"}
  vault_approle_auth_backend_role: {role_name: a}
  vault_audit: {type: file, options: {file_path: discard}}
  vault_audit_request_header: {name: x-trace}
  vault_auth_backend: {type: userpass}
  vault_aws_auth_backend_client: {backend: aws, sts_region: us-east-1, sts_endpoint: "http://127.0.0.1:1"}
  vault_aws_auth_backend_identity_whitelist: {backend: aws, safety_buffer: 600}
  vault_aws_auth_backend_role:
    {role: a, auth_type: iam, resolve_aws_unique_ids: false, bound_iam_principal_arns: ["arn:aws:iam::123456789012:role/a"]}
  vault_aws_auth_backend_roletag_blacklist: {backend: aws, safety_buffer: 600}
  vault_aws_auth_backend_sts_role: {account_id: "123456789012", sts_role: "arn:aws:iam::123456789012:role/a"}
  vault_aws_secret_backend: {path: aws2}
  vault_aws_secret_backend_role:
    {backend: aws, name: a, credential_type: iam_user, policy_arns: ["arn:aws:iam::aws:policy/ReadOnlyAccess"]}
  vault_azure_auth_backend_config: {tenant_id: t, resource: "http://127.0.0.1:1"}
  vault_azure_auth_backend_role: {role: a, bound_service_principal_ids: [p]}
  vault_cert_auth_backend_role:
    name: a
    certificate: &certificate |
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
  vault_cf_auth_backend_role: {mount: cf, name: a}
  vault_consul_secret_backend_role: {backend: consul, name: a, consul_policies: [p]}
  vault_database_secret_backend_connection:
    {backend: database, name: a, verify_connection: false, postgresql: [{connection_url: "postgres://127.0.0.1:1/a"}]}
  vault_database_secret_backend_role: {backend: database, name: a, db_name: d, creation_statements: [s]}
  vault_database_secrets_mount: {path: database2}
  vault_gcp_auth_backend_role: {role: a, type: iam, bound_service_accounts: [a@example.org]}
  vault_gcp_secret_backend: {path: gcp2}
  vault_generic_endpoint: {path: auth/approle/role/endpoint, data_json: '{"token_ttl":60}', ignore_absent_fields: true}
  vault_generic_secret: {path: secret/generic, data_json: '{"a":"b"}'}
  vault_github_auth_backend: {path: github2, organization: o, organization_id: 1, base_url: "http://127.0.0.1:1/"}
  vault_github_team: {team: a, policies: [p]}
  vault_github_user: {user: a, policies: [p]}
  vault_identity_entity: {name: a}
  vault_identity_group: {name: a}
  vault_identity_group_alias: {name: a, mount_accessor: <jwt.accessor>, canonical_id: <group.id>}
  vault_identity_mfa_login_enforcement: {name: a, mfa_method_ids: [<totp.method_id>], auth_method_types: [okta]}
  vault_identity_oidc_assignment: {name: a}
  vault_identity_oidc_client: {name: a, key: signing}
  vault_identity_oidc_key: {name: a}
  vault_identity_oidc_provider: {name: a}
  vault_identity_oidc_role: {name: a, key: signing}
  vault_identity_oidc_scope: {name: a, description: d}
  vault_jwt_auth_backend: {path: jwt2, jwt_validation_pubkeys: [*certificate]}
  vault_jwt_auth_backend_role: {role_name: a, role_type: jwt, user_claim: sub, bound_subject: s}
  vault_kubernetes_auth_backend_role: {role_name: a, bound_service_account_names: [a], bound_service_account_namespaces: [a]}
  vault_kubernetes_secret_backend: {path: kubernetes2, kubernetes_host: "https://127.0.0.1:1", disable_local_ca_jwt: true}
  vault_kubernetes_secret_backend_role: {backend: kubernetes, name: a, allowed_kubernetes_namespaces: [a], service_account_name: a}
  vault_kv_secret: {path: kv/a, data_json: '{"a":"b"}'}
  vault_kv_secret_v2: {mount: secret, name: a/b, data_json: '{"a":"b"}'}
  vault_ldap_auth_backend: {path: ldap2, url: "ldap://127.0.0.1:1"}
  vault_ldap_auth_backend_group: {groupname: a, policies: [p]}
  vault_ldap_auth_backend_user: {username: a, policies: [p]}
  vault_ldap_secret_backend: {path: ldap2, url: "ldap://127.0.0.1:1", binddn: cn=a, bindpass: ldap-password}
  vault_ldap_secret_backend_dynamic_role:
    mount: ldap
    role_name: a
    creation_ldif: "dn: cn=a\nobjectClass: person\n"
    deletion_ldif: "dn: cn=a\nchangetype: delete\n"
  vault_mongodbatlas_secret_role: {mount: mongodbatlas, name: a, organization_id: o, roles: [ORG_MEMBER]}
  vault_mount: {path: kv2, type: kv}
  vault_nomad_secret_role: {backend: nomad, role: a, type: client, policies: [p]}
  vault_oci_auth_backend_role: {name: a, ocid_list: [o]}
  vault_okta_auth_backend: {path: okta2, organization: o, base_url: "127.0.0.1:1"}
  vault_okta_auth_backend_group: {path: okta, group_name: a, policies: [p]}
  vault_okta_auth_backend_user: {path: okta, username: a, policies: [p]}
  vault_password_policy: {name: a, policy: "length=8\nrule \"charset\" { charset=\"ab\" }"}
  vault_pki_secret_backend_role: {backend: pki, name: a}
  vault_policy: {name: a, policy: "# none"}
  vault_quota_rate_limit: {name: a, path: kv/, rate: 5000}
  vault_rabbitmq_secret_backend:
    {path: rabbitmq2, connection_uri: "http://127.0.0.1:1", username: rabbit-user, password: rabbit-password, verify_connection: false}
  vault_rabbitmq_secret_backend_role: {backend: rabbitmq, name: a, tags: t}
  vault_ssh_secret_backend_role: {backend: ssh, name: a, key_type: ca, allow_user_certificates: true}
  vault_token_auth_backend_role: {role_name: a}
  vault_transit_secret_backend_key: {backend: transit, name: a, deletion_allowed: true}
  # Its read crashes the provider if there is no such mount.
  vault_consul_secret_backend: {path: consul2, address: "127.0.0.1:1", token: consul-token}
refused:
  vault_identity_entity_alias: {name: a, mount_accessor: <jwt.accessor>, canonical_id: <entity.id>}
  vault_nomad_secret_backend: {backend: nomad2, address: "http://127.0.0.1:1", token: nomad-token}
  vault_pki_secret_backend_key: {backend: pki, type: internal, key_name: a, key_type: ec, key_bits: 256}
  vault_ssh_secret_backend_ca: {backend: ssh, generate_signing_key: true, key_type: ed25519}
unnamed:
  vault_aws_auth_backend_config_identity: {backend: aws}
  vault_identity_entity_policies: {entity_id: <entity.id>, policies: [p]}
  vault_kubernetes_auth_backend_config: {kubernetes_host: "https://127.0.0.1:1", disable_local_ca_jwt: true}
  vault_kv_secret_backend_v2: {mount: secret, max_versions: 20}
  vault_pki_secret_backend_config_cluster: {backend: pki, path: "http://127.0.0.1:1/v1/pki"}
  vault_pki_secret_backend_config_urls: {backend: pki, issuing_certificates: ["http://127.0.0.1:1/ca"]}
  vault_pki_secret_backend_crl_config: {backend: pki, expiry: 48h}
  vault_quota_config: {enable_rate_limit_audit_logging: true}
  vault_transit_secret_cache_config: {backend: transit, size: 500}
