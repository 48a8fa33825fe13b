environment = "overridden"

apps = {
  orders  = { retention = 7 }
  billing = { retention = 30, port = 9000 }
  search  = { retention = 14 }
  mail    = { retention = 7 }
}
