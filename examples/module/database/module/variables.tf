variable "name" {
  type        = string
  description = "The name of the database and of its owner."

  validation {
    condition     = length(var.name) <= 63
    error_message = "PostgreSQL takes names of up to 63 characters."
  }
}

variable "connection_limit" {
  type        = number
  description = "How many connections the database takes at once."
  default     = 10

  validation {
    condition     = var.connection_limit >= 1 && var.connection_limit <= 100
    error_message = "It must be between 1 and 100."
  }
}

variable "rotation" {
  type        = string
  description = "Change this to get a new password."
  default     = ""
}

variable "vault_mount" {
  type        = string
  description = "The KV mount for the login."
}

variable "vault_path" {
  type        = string
  description = "The login's path in that mount."
}
