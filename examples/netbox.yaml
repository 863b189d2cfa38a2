# Racks, zones and tags from NetBox. First store a read-only API token:
#   kubectl -n lb-system create secret generic netbox --from-file=token
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: HostInventory
metadata:
  name: netbox
spec:
  source:
    http:
      url: https://netbox.example.com/api/dcim/devices/?role=k8s-node&exclude=config_context
      tokenSecretRef: {name: netbox, key: token}
  format: netbox
  interval: 5m
  matchBy: shortName
  fields:
    labels:
      example.com/rack: rack.name
      topology.kubernetes.io/zone: site.slug
      example.com/tag-*: tags.slug # one label for each tag
    slugify: true # "Rack 1" becomes rack-1
