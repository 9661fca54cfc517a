#include "tensors/safetensors.hpp"
#include "weight_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzz_weight_file(imf::read_safetensors, data, size);
}
