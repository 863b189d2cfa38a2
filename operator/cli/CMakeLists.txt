# `lb-operator crds` prints the chart's own files.
file(GLOB crd_files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/charts/lb-operator/files/crds/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${crd_files})
foreach(crd_file IN LISTS crd_files)
  file(READ ${crd_file} crd)
  string(APPEND LBO_CRDS "---\n${crd}")
endforeach()
configure_file(embedded.cpp.in embedded.cpp @ONLY)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(lb-operator ${sources} ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
target_link_libraries(lb-operator PRIVATE lbo_forecast lbo_ingress lbo_profile lbo_inventory lbo_bgp lbo_metallb lbo_agent CLI11::CLI11)
set_target_properties(lb-operator PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
lbo_configure(lb-operator)
