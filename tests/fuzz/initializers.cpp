// Any bytes as a graph whose large weights are taken out: none may be read past its end.
#include "package/large_initializers.hpp"

#include <cstdlib>

#include "archive/names.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace imf;
  const std::string metadata =
      "{format: imf-v1, id: a-1.0, task: translit, tokenizer: bytes, precision: fp32}";
  Meter meter;
  AtomicFile file("/dev/shm/imf-fuzz-initializers.zip");
  write_zip(file,
            {member_of_text(kEncoderMember, std::string(data, data + size)),
             member_of_text(kPlainDecoderMember, ""), member_of_text(kMetadataMember, metadata)},
            meter);
  const Package package(file.temporary());
  std::size_t total = 0;
  try {
    stream_large_initializers(package, package.graphs()[0], meter, [&](const Initializer& tensor) {
      total += tensor.bytes;
      if (total > size) std::abort();
      std::vector<std::byte> half(tensor.bytes / 2);
      tensor.read(half);
    });
  } catch (const InputError&) {
    return 0;
  }
  std::abort();  // The metadata has no digest for it.
}
