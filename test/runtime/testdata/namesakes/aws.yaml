# aws_sqs_queue is in TestOwnershipInAWS, as the provider takes minutes to destroy one.
setup:
  - {type: aws_s3_bucket, values: {bucket: files}}
  - {type: aws_s3_bucket, values: {bucket: site}}
  - {type: aws_iam_group, values: {name: staff}}
  - {type: aws_iam_user, values: {name: clerk}}
  - name: role
    type: aws_iam_role
    values:
      name: worker
      assume_role_policy: &trust >-
        {"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"sts:AssumeRole"}]}
  - name: policy
    type: aws_iam_policy
    values:
      name: reads
      policy: &reads >-
        {"Version":"2012-10-17","Statement":[{"Effect":"Allow","Action":"s3:GetObject","Resource":"arn:aws:s3:::files/*"}]}
  - {name: topic, type: aws_sns_topic, values: {name: news}}
  - {name: secret, type: aws_secretsmanager_secret, values: {name: key}}
  - {name: key, type: aws_kms_key, values: {description: test}}
  - {name: vpc, type: aws_vpc, values: {cidr_block: 10.9.0.0/16}}
  - {type: aws_cloudwatch_log_group, values: {name: /app/web}}
  - {type: aws_cloudwatch_event_bus, values: {name: shop}}
  - {type: aws_cloudwatch_event_rule, values: {name: forward, schedule_expression: rate(1 day)}}
  - {type: aws_ecr_repository, values: {name: images}}
  - {type: aws_glue_catalog_database, values: {name: lake}}
named:
  aws_cloudwatch_event_bus: {name: a}
  aws_cloudwatch_event_rule: {name: a, event_bus_name: shop, event_pattern: '{"source":["shop"]}'}
  aws_cloudwatch_event_target: {rule: forward, target_id: a, arn: <topic.arn>}
  aws_cloudwatch_log_group: {name: a}
  aws_cloudwatch_log_metric_filter:
    {name: a, log_group_name: /app/web, pattern: error, metric_transformation: [{name: e, namespace: app, value: "1"}]}
  aws_cloudwatch_log_resource_policy:
    policy_name: a
    policy_document: &anyone >-
      {"Version":"2012-10-17","Statement":[{"Effect":"Allow","Principal":{"AWS":"*"},"Action":"s3:GetObject","Resource":"arn:aws:s3:::files/*"}]}
  aws_cloudwatch_log_stream: {name: a, log_group_name: /app/web}
  aws_dynamodb_table: {name: abc, billing_mode: PAY_PER_REQUEST, hash_key: k, attribute: [{name: k, type: S}]}
  aws_ec2_tag: {resource_id: <vpc.id>, key: a, value: v}
  aws_ecr_lifecycle_policy:
    repository: images
    policy: >-
      {"rules":[{"rulePriority":1,"selection":{"tagStatus":"any","countType":"imageCountMoreThan","countNumber":9},"action":{"type":"expire"}}]}
  aws_ecr_repository: {name: ab}
  aws_ecr_repository_policy: {repository: images, policy: *anyone}
  aws_ecs_cluster: {name: a}
  aws_glue_catalog_database: {name: a}
  aws_glue_catalog_table: {name: a, database_name: lake}
  aws_glue_registry: {registry_name: a}
  aws_iam_group: {name: a}
  aws_iam_group_policy: {group: staff, name: a, policy: *reads}
  aws_iam_group_policy_attachment: {group: staff, policy_arn: <policy.arn>}
  aws_iam_instance_profile: {name: a}
  aws_iam_policy: {name: a, path: /team/, policy: *reads}
  aws_iam_role: {name: a, assume_role_policy: *trust}
  aws_iam_role_policy: {role: worker, name: a, policy: *reads}
  aws_iam_role_policy_attachment: {role: worker, policy_arn: <policy.arn>}
  aws_iam_user: {name: a}
  aws_iam_user_policy: {user: clerk, name: a, policy: *reads}
  aws_iam_user_policy_attachment: {user: clerk, policy_arn: <policy.arn>}
  aws_key_pair:
    {key_name: a, public_key: ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIJdD7y3aLq454yWBdwLWbieU1ebz9/cu7/QEXn9OIeZJ}
  aws_kms_alias: {name: alias/a, target_key_id: <key.id>}
  aws_s3_bucket: {bucket: abc}
  aws_s3_bucket_cors_configuration: {bucket: site, cors_rule: [{allowed_methods: [GET], allowed_origins: ["*"]}]}
  aws_s3_bucket_policy: {bucket: files, policy: *anyone}
  aws_s3_bucket_website_configuration: {bucket: site, index_document: [{suffix: index.html}]}
  aws_s3_object: {bucket: files, key: a/b, content: c}
  aws_scheduler_schedule_group: {name: a}
  aws_secretsmanager_secret: {name: a, recovery_window_in_days: 0}
  aws_secretsmanager_secret_policy: {secret_arn: <secret.arn>, policy: *anyone}
  aws_ses_domain_identity: {domain: example.test}
  aws_ses_email_identity: {email: a@example.test}
  aws_ses_template: {name: a, subject: s, text: t, html: h}
  aws_sfn_activity: {name: a}
  aws_sns_topic: {name: a}
  aws_ssm_parameter: {name: /a/b, type: String, insecure_value: v}
refused:
  aws_security_group: {name: a, vpc_id: <vpc.id>}
unnamed:
  aws_default_security_group: {vpc_id: <vpc.id>}
  aws_default_vpc: {}
  aws_kms_key_policy: {key_id: <key.id>, policy: *anyone}
  aws_s3_bucket_public_access_block: {bucket: site, block_public_acls: true}
  aws_s3_bucket_versioning: {bucket: site, versioning_configuration: [{status: Enabled}]}
  aws_sns_topic_policy: {arn: <topic.arn>, policy: *anyone}
  # Many of these may have one name.
  aws_ssm_maintenance_window: {name: abc, schedule: rate(1 day), duration: 3, cutoff: 1}
