find_package(benchmark CONFIG REQUIRED)
add_executable(micro_benchmarks micro_benchmarks.cpp)
target_link_libraries(micro_benchmarks PRIVATE lbo_forecast benchmark::benchmark_main)
lbo_configure(micro_benchmarks)

# Built with the unit tests, so that `make test` fails when a change breaks it.
if(TARGET unit_tests)
  add_dependencies(unit_tests micro_benchmarks)
endif()
