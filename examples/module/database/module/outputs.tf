output "database" {
  description = "The name of the database and of its owner."
  value       = postgresql_database.this.name
}

output "vault_path" {
  description = "Where Vault has the login."
  value       = vault_kv_secret_v2.login.path
}

output "password" {
  description = "The owner's password."
  value       = postgresql_role.owner.password
  sensitive   = true
}
