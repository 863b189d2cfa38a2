if(NOT TARGET lbo_properties)
  add_subdirectory(properties)
endif()

add_executable(fuzzer main.cpp)
target_link_libraries(fuzzer PRIVATE lbo_properties)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
lbo_configure(fuzzer)
