#include "tensors/torch_file.hpp"
#include "weight_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzz_weight_file(
      [](const imf::fs::path& path) { return imf::read_torch_save(path).tensors; }, data, size);
}
