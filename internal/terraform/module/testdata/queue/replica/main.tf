terraform {
  required_providers {
    amazon = { source = "registry.terraform.io/HashiCorp/aws", version = "< 7" }
  }
}

variable "name" {}

data "aws_region" "here" { provider = amazon }

resource "terraform_data" "url" { input = "${data.aws_region.here.region}/${var.name}" }

output "url" { value = terraform_data.url.output }
