lbo_library(lbo_properties . lbo_api lbo_agent_protocol lbo_inventory_document)
if(LBO_FUZZERS)
  # Linking lbo_nodes for this one file would have the fuzzers build most of the operator.
  target_sources(lbo_properties PRIVATE ${PROJECT_SOURCE_DIR}/operator/nodes/ledger.cpp)
else()
  target_link_libraries(lbo_properties PUBLIC lbo_nodes)
endif()
