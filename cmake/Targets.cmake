# Every folder is one target, made of the .cpp files in it. The presets compile a folder as one
# translation unit, so file-local names must be unique within their folder.

function(lbo_configure target)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                                           -Wno-missing-field-initializers)
  # g++ raises both in error: the first takes a unity build's sources for headers, and the second
  # misreads Asio's allocator of coroutine frames.
  target_compile_options(${target} PRIVATE
                         "$<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage;-Wno-mismatched-new-delete>")
endfunction()

# Most of a folder's compile time goes into the templates that every folder instantiates. With LBO_MERGE_FOLDERS,
# lbo_merged compiles the folders' sources, and each folder's own library is empty and leads to it.
function(lbo_merge target sources)
  if(NOT TARGET lbo_merged)
    add_library(lbo_merged STATIC)
    set_target_properties(lbo_merged PROPERTIES UNITY_BUILD_MODE GROUP)
    lbo_configure(lbo_merged)
  endif()
  target_sources(lbo_merged PRIVATE ${sources})
  target_link_libraries(lbo_merged PRIVATE ${target})
  # The agent includes the kernel's headers, whose macros the rest should not meet.
  string(REGEX MATCH "^lbo_agent|^lbo" unit ${target})
  set_source_files_properties(${sources} TARGET_DIRECTORY lbo_merged PROPERTIES UNITY_GROUP ${unit})
endfunction()

# lbo_library(<target> <folder> <dependency>...)
function(lbo_library target folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
    target_link_libraries(${target} INTERFACE ${ARGN})
    return()
  endif()
  # lbo_runtime is installed, so it stays a library of its own.
  if(LBO_MERGE_FOLDERS AND LBO_IN_OPERATOR AND NOT target STREQUAL lbo_runtime)
    lbo_merge(${target} "${sources}")
    set(sources ${PROJECT_BINARY_DIR}/empty.cpp)
    file(CONFIGURE OUTPUT ${sources} CONTENT "")
    list(APPEND ARGN lbo_merged)
  endif()
  add_library(${target} STATIC ${sources})
  target_compile_features(${target} PUBLIC cxx_std_23)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PUBLIC ${ARGN})
  lbo_configure(${target})
endfunction()
