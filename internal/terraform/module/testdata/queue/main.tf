terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = ">= 6", configuration_aliases = [aws.replica] }
  }
}

variable "name" {
  type        = string
  description = "The queue's name."
  validation {
    condition     = length(var.name) > 2
    error_message = "It is too short."
  }
}

variable "limits" {
  type     = object({ delay = optional(number, 5), size = optional(number) })
  default  = {}
  nullable = false
}

resource "aws_sqs_queue" "this" {
  name          = var.name
  delay_seconds = var.limits.delay
}

module "replica" {
  source    = "./replica"
  name      = aws_sqs_queue.this.name
  providers = { amazon = aws.replica }
}

output "url" {
  value     = module.replica.url
  sensitive = true
}
