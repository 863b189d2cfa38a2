lbo_library(lbo_addresses_api api lbo_api)
lbo_library(lbo_addresses . lbo_addresses_api lbo_proxy)
