# With drift = true, an apply on a copy of the state makes the changes that someone might make by hand.
variable "drift" {
  type    = bool
  default = false
}

variable "environment" {}

variable "api_key" {
  sensitive = true
}

variable "apps" {
  type = map(object({ retention = number, port = optional(number, 8080) }))
}

locals {
  tags = { Environment = var.drift ? "other" : var.environment }
}

data "aws_caller_identity" "current" {}

data "aws_partition" "current" {}

resource "vault_mount" "kv" {
  path                  = "apps"
  type                  = "kv"
  options               = { version = "2" }
  max_lease_ttl_seconds = var.drift ? 7200 : 3600
}

resource "vault_auth_backend" "approle" {
  type = "approle"
  lifecycle {
    prevent_destroy = true
  }
}

resource "postgresql_grant" "none" {
  database    = "postgres"
  role        = "public"
  schema      = "public"
  object_type = "schema"
  privileges  = var.drift ? ["USAGE"] : []
}

resource "aws_ssm_parameter" "placeholder" {
  name  = "/estate/token"
  type  = "SecureString"
  value = "set-me-by-hand"
  lifecycle {
    ignore_changes = [value, tags["Owner"]]
  }
}

resource "aws_ssm_parameter" "write_only" {
  name             = "/estate/key"
  type             = "SecureString"
  value_wo         = var.api_key
  value_wo_version = 1
}

module "app" {
  source   = "./app"
  for_each = var.apps

  name     = each.key
  settings = each.value
  drift    = var.drift
  tags     = local.tags
  network  = { vpc = aws_vpc.main.id, cidr = aws_vpc.main.cidr_block }
  bucket   = aws_s3_bucket.data.arn
  vault    = { mount = vault_mount.kv.path, approle = vault_auth_backend.approle.path }
}
