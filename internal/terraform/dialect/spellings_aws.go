package dialect

var awsSpellings = map[string]Spelling{
	"aws_cloudwatch_event_rule": {ID: "$event_bus_name/$name"},
	"aws_cloudwatch_log_stream": {ID: "$log_group_name:$name"},
	"aws_iam_policy":            {ID: "arn:$partition:iam::$account_id:policy$path$name"},
	"aws_key_pair":              {ID: "$key_name"},
	"aws_kinesis_stream":        {ID: "$name"},
	"aws_scheduler_schedule":    {ID: "$group_name/$name or default/$name"},
	"aws_ses_domain_identity":   {ID: "$domain"},
	"aws_ses_email_identity":    {ID: "$email"},
	"aws_ses_identity_policy":   {ID: "$identity|$name"},
	"aws_sfn_activity":          {ID: "arn:$partition:states:$region:$account_id:activity:$name"},
	"aws_sfn_state_machine":     {ID: "arn:$partition:states:$region:$account_id:stateMachine:$name"},
	"aws_sns_topic":             {ID: "arn:$partition:sns:$region:$account_id:$name"},
	"aws_sqs_queue":             {ID: "https://sqs.$region.amazonaws.com/$account_id/$name"},

	"aws_glue_catalog_database": {ID: "$catalog_id:$name or $account_id:$name"},
	"aws_glue_catalog_table":    {ID: "$catalog_id:$database_name:$name or $account_id:$database_name:$name"},
	"aws_glue_registry":         {ID: "arn:$partition:glue:$region:$account_id:registry/$registry_name"},

	"aws_appautoscaling_target":         {ID: "$service_namespace/$resource_id/$scalable_dimension"},
	"aws_cloudwatch_event_bus_policy":   {ID: "$event_bus_name"},
	"aws_cloudwatch_event_permission":   {ID: "$event_bus_name/$statement_id"},
	"aws_cloudwatch_log_account_policy": {ID: "$policy_name:$policy_type"},
	"aws_s3_object_copy":                {ID: "$bucket/$key"},

	"aws_dynamodb_tag":       {ID: "$resource_arn,$key"},
	"aws_ec2_tag":            {ID: "$resource_id,$key"},
	"aws_ecs_tag":            {ID: "$resource_arn,$key"},
	"aws_secretsmanager_tag": {ID: "$secret_id,$key"},

	// The provider waits two minutes for one that it does not find, and a create under a name that is taken fails.
	"aws_ecs_service": {},

	// A parent has at most one of each of these, and none at first.
	"aws_backup_vault_notifications":          {ID: "$backup_vault_name"},
	"aws_s3_bucket_cors_configuration":        {ID: "$bucket"},
	"aws_s3_bucket_lifecycle_configuration":   {ID: "$bucket"},
	"aws_s3_bucket_logging":                   {ID: "$bucket"},
	"aws_s3_bucket_replication_configuration": {ID: "$bucket"},
	"aws_s3_bucket_website_configuration":     {ID: "$bucket"},
}

// These are there as soon as their parent is.
var awsTakeovers = map[string][]string{
	"aws_config_configuration_recorder_status": nil,
	"aws_kms_key_policy":                       nil,
	"aws_sns_topic_policy":                     nil,
}
