lbo_library(lbo_addresses_api api lbo_api)
