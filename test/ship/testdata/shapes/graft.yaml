provider:
  source: example.org/acme/shapes
  docs: .
scope: Both
dataSources: ["*"]
resources:
  shapes_net_zone_list: {group: net, kind: ZoneSpec}
