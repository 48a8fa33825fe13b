terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql", version = "~> 1.26" }
    random     = { source = "hashicorp/random", version = "~> 3.9" }
    vault      = { source = "hashicorp/vault", version = "~> 5.9" }
  }
}

resource "random_password" "owner" {
  length  = 32
  special = false
  keepers = { rotation = var.rotation }
}

resource "postgresql_role" "owner" {
  name     = var.name
  login    = true
  password = random_password.owner.result
}

resource "postgresql_database" "this" {
  name             = var.name
  owner            = postgresql_role.owner.name
  connection_limit = var.connection_limit
}

resource "vault_kv_secret_v2" "login" {
  mount = var.vault_mount
  name  = var.vault_path

  # The password is the role's, so a new one is published only after PostgreSQL has taken it.
  data_json = jsonencode({
    database = postgresql_database.this.name
    username = postgresql_role.owner.name
    password = postgresql_role.owner.password
  })
}
