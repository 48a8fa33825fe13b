terraform {
  required_providers {
    aws        = { source = "example.com/graft/aws" }
    vault      = { source = "example.com/graft/vault" }
    postgresql = { source = "example.com/graft/postgresql" }
  }
}

variable "name" {}
variable "settings" {}
variable "drift" {}
variable "tags" {}
variable "bucket" {}
variable "vault" {}

variable "network" {
  type = object({ vpc = string, cidr = string })
}

resource "aws_cloudwatch_log_group" "this" {
  name              = "/apps/${var.name}"
  retention_in_days = var.drift ? 1 : var.settings.retention
}

resource "aws_security_group" "this" {
  name   = var.name
  vpc_id = var.network.vpc
}

resource "aws_vpc_security_group_ingress_rule" "this" {
  security_group_id = aws_security_group.this.id
  ip_protocol       = "tcp"
  from_port         = var.settings.port
  to_port           = var.settings.port
  cidr_ipv4         = var.network.cidr
}

resource "aws_iam_role" "this" {
  name_prefix = "${var.name}-"
  tags        = var.tags
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

data "aws_iam_policy_document" "this" {
  statement {
    actions   = var.drift ? ["s3:*"] : ["s3:GetObject"]
    resources = ["${var.bucket}/${var.name}/*", aws_cloudwatch_log_group.this.arn]
  }
}

resource "aws_iam_role_policy" "this" {
  name   = "access"
  role   = aws_iam_role.this.id
  policy = data.aws_iam_policy_document.this.json
}

resource "postgresql_role" "this" {
  name             = var.name
  login            = true
  password         = "password-of-${var.name}"
  connection_limit = var.drift ? 1 : 10
}

resource "postgresql_database" "this" {
  name             = var.name
  owner            = postgresql_role.this.name
  connection_limit = var.drift ? 2 : 20
}

resource "vault_policy" "this" {
  name   = var.name
  policy = <<-EOT
    path "${var.vault.mount}/data/${var.name}" {
      capabilities = [${var.drift ? "\"sudo\"" : "\"read\""}]
    }
  EOT
}

resource "vault_approle_auth_backend_role" "this" {
  backend        = var.vault.approle
  role_name      = var.name
  token_policies = [vault_policy.this.name]
  token_ttl      = var.drift ? 60 : 600
}

resource "vault_kv_secret_v2" "this" {
  mount     = var.vault.mount
  name      = var.name
  data_json = jsonencode({ database = postgresql_database.this.name, password = postgresql_role.this.password, token = "a-literal-token" })
}
