cmake_minimum_required(VERSION 3.28)
project(expiry-operator LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(lb-operator REQUIRED COMPONENTS runtime)
add_executable(expiry-operator main.cpp documented_calls.cpp)
target_link_libraries(expiry-operator PRIVATE lb-operator::runtime)
