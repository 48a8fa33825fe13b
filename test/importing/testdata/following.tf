# With drift = true, an apply on a copy of the state makes the changes that someone might make by hand.
variable "drift" {
  type    = bool
  default = false
}

resource "aws_sqs_queue" "dead" {
  name = "dead"
}

resource "aws_sqs_queue" "live" {
  name           = "live"
  redrive_policy = jsonencode({ deadLetterTargetArn = aws_sqs_queue.dead.arn, maxReceiveCount = var.drift ? 1 : 5 })
}

resource "aws_launch_template" "app" {
  name_prefix   = "app-"
  image_id      = "ami-12c6146b"
  instance_type = "t3.small"
}

resource "aws_autoscaling_group" "app" {
  name                      = "app"
  min_size                  = 0
  max_size                  = 1
  availability_zones        = ["us-east-1a"]
  wait_for_capacity_timeout = "0"
  launch_template {
    id      = aws_launch_template.app.id
    version = var.drift ? "$Latest" : aws_launch_template.app.latest_version
  }
}
