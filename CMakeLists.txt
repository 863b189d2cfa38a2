cmake_minimum_required(VERSION 3.28)
project(lb-operator VERSION 0.1.0 LANGUAGES CXX)

option(LBO_TESTS "Build the unit tests" ON)
option(LBO_BENCHMARKS "Build the micro-benchmarks" OFF)
option(LBO_FUZZERS "Build the libFuzzer targets (needs clang)" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

find_package(Boost 1.90 CONFIG REQUIRED COMPONENTS json url process)
find_package(CLI11 CONFIG REQUIRED)
find_package(OpenSSL 3 REQUIRED)
find_package(prometheus-cpp CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)

include(GNUInstallDirs)
include(cmake/Targets.cmake)

enable_testing()
add_subdirectory(workqueue)
add_subdirectory(informer)
add_subdirectory(operator)
add_subdirectory(tests)

include(cmake/Install.cmake)
