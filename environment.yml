# The compiler and the libraries: all that `make build` needs.
name: lb-operator
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gxx_linux-64=15.3.0
  - sysroot_linux-64=2.28
  - cmake=4.4.3
  - ninja=1.13.2
  - libboost-devel=1.90.0
  - simdjson=4.6.11
  - rapidjson=1.1.0.post20250205
  - spdlog=1.17.0
  - prometheus-cpp=1.3.0
  - cli11=2.7.2
  - yaml-cpp=0.8.0
  - gtest=1.17.0
  - gmock=1.17.0
  - benchmark=1.9.5
  - openssl=3.6.5
  - zlib=1.3.2
  - libnl=3.11.0
