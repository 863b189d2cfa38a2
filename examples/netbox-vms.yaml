# Clusters, zones and tags of NetBox's virtual machines, which have no rack.
# First store a read-only API token:
#   kubectl -n lb-system create secret generic netbox --from-file=token
apiVersion: loadbalance.caicloud.io/v1alpha2
kind: HostInventory
metadata:
  name: netbox-vms
spec:
  source:
    http:
      url: https://netbox.example.com/api/virtualization/virtual-machines/?role=k8s-node&exclude=config_context
      tokenSecretRef: {name: netbox, key: token}
  format: netbox
  interval: 5m
  matchBy: shortName
  fields:
    labels:
      example.com/cluster: cluster.name
      topology.kubernetes.io/zone: site.slug
      example.com/tag-*: tags.slug # one label for each tag
    slugify: true # "Proxmox 1" becomes proxmox-1
