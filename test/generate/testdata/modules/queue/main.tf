variable "name" {
  type        = string
  description = "The queue's name."
}

variable "alarms" {
  type    = map(object({ max_depth = number, notify = optional(set(string), []), extra = optional(any) }))
  default = {}
}

variable "matrix" {
  type    = list(list(object({ cell_id = tuple([string, number]) })))
  default = []
}

variable "policy" { default = null }

variable "token" {
  type      = object({ id = string })
  ephemeral = true
  default   = null
}

module "label" {
  source  = "acme/label/null"
  version = "1.2.0"
  name    = var.name
}

output "queue_url" {
  description = "Where to send messages."
  value       = module.label.id
}
