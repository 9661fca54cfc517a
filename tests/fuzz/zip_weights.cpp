// Any bytes as the graphs of a zip to export from: what is recognized has every tensor, whole.
#include "recover/zip_weights.hpp"

#include <cstdlib>

#include "archive/names.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace imf;
  constexpr std::string_view kBetweenGraphs = "<decoder>";
  const std::string both(data, data + size);
  const std::size_t split = both.find(kBetweenGraphs);
  if (split == std::string::npos) return 0;
  Meter meter;
  AtomicFile file("/dev/shm/imf-fuzz-weights.zip");
  write_package(
      file,
      {.graphs = {member_of_text(kEncoderMember, both.substr(0, split)),
                  member_of_text(kPlainDecoderMember, both.substr(split + kBetweenGraphs.size()))},
       .metadata = parse_metadata(parse_yaml("{format: imf-v1, tokenizer: bytes}", "metadata")),
       .readme = "# Fuzzed"},
      meter);
  try {
    const ZipWeights weights({.location = file.temporary()}, 1, {});
    for (const TensorSpec& spec : weights.layout().tensors) {
      if (std::ssize(weights.read(spec)) != spec.count()) std::abort();
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
