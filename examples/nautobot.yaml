# Racks, zones and tags from Nautobot 2 or 3. First store a read-only API token:
#   kubectl -n lb-system create secret generic nautobot --from-file=token
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: HostInventory
metadata:
  name: nautobot
spec:
  source:
    http:
      # Without depth=1, a rack, a location or a tag has only its id.
      url: https://nautobot.example.com/api/dcim/devices/?role=k8s-node&depth=1
      tokenSecretRef: {name: nautobot, key: token}
  format: netbox
  interval: 5m
  matchBy: shortName
  fields:
    labels:
      example.com/rack: rack.name
      topology.kubernetes.io/zone: location.name
      example.com/tag-*: tags.name # one label for each tag
    slugify: true # "Rack 1" becomes rack-1
