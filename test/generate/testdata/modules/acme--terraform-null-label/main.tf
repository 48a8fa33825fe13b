variable "name" { type = string }

output "id" { value = lower(var.name) }
