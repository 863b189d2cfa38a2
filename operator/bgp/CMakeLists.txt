lbo_library(lbo_bgp_api api lbo_api)
lbo_library(lbo_bgp . lbo_bgp_api lbo_addresses lbo_nodes)
target_compile_options(lbo_bgp PRIVATE $<$<CONFIG:Release>:-Os>)
