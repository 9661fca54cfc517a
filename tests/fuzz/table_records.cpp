#include "data_file.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  return fuzz_data_file(imf::DataFormat::table, data, size);
}
