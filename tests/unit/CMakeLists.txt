find_package(GTest CONFIG REQUIRED)
add_custom_target(unit_tests)

# lbo_unit_test(<folder> <library>...) builds the folder's tests as tests/unit/<folder>_test.
function(lbo_unit_test folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    return()
  endif()
  add_executable(${folder}_test ${sources})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  lbo_configure(${folder}_test)
  # Optimising the tests costs far more time than it saves.
  target_compile_options(${folder}_test PRIVATE -O0 -U_FORTIFY_SOURCE)
  add_dependencies(unit_tests ${folder}_test)
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

lbo_unit_test(workqueue workqueue)
lbo_unit_test(addresses lbo_service)
lbo_unit_test(bgp lbo_agent_announce)
lbo_unit_test(client informer_kube)
lbo_unit_test(informer informer)
lbo_unit_test(runtime lbo_api)
lbo_unit_test(nodes lbo_forecast)
lbo_unit_test(proxy lbo_proxy)
lbo_unit_test(inventory lbo_inventory)
lbo_unit_test(agent lbo_agent_core)

add_subdirectory(../fuzz/properties fuzz_properties)
lbo_unit_test(properties lbo_properties)
target_compile_definitions(properties_test PRIVATE LBO_SEEDS="${PROJECT_SOURCE_DIR}/tests/fuzz/seeds")

# These run many generated cases, so they start first. ASan's search for uses of a stack frame after its return
# would more than double their time; the integration tests and the fuzzers make it on the same code.
set_tests_properties(inventory nodes properties PROPERTIES COST 1
                     ENVIRONMENT_MODIFICATION ASAN_OPTIONS=path_list_prepend:detect_stack_use_after_return=0)
