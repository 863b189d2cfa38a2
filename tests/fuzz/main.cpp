#include <cstddef>
#include <cstdint>

#include "tests/fuzz/properties/properties.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  lbo::properties::LBO_CHECK({reinterpret_cast<const char*>(data), size});
  return 0;
}
