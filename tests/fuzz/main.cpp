#include <cstddef>
#include <cstdint>

#include "informer/http/text.hpp"
#include "tests/fuzz/properties/properties.hpp"

namespace {

// The command line belongs to libFuzzer.
lbo::properties::Target chosen_target() {
  const std::string name = informer::http::environment_variable("FUZZ_TARGET");
  for (const auto& target : lbo::properties::kTargets) {
    if (target.name == name) return target;
  }
  throw std::invalid_argument("set FUZZ_TARGET to the name of a folder in tests/fuzz/seeds");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const lbo::properties::Target target = chosen_target();
  target.check({reinterpret_cast<const char*>(data), size});
  return 0;
}
