// Any bytes as a zip's graph: our own walk over its fields, held against protobuf's parser.
#include <cstdlib>

#include "archive/names.hpp"
#include "package/logit_scale.hpp"
#include "package/onnx_member.hpp"
#include "serial/zip_writer.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace imf;
  const std::string bytes(data, data + size);
  Meter meter;
  AtomicFile file("/dev/shm/imf-fuzz.zip");
  write_zip(file, {member_of_text(kKvDecoderMember, bytes)}, meter);
  const ZipReader zip(file.temporary());

  GraphInput input(zip.open(zip.entries()[0]), portable_codecs(), meter);
  const GraphRecord walked = read_graph_record(input);
  const GraphReview parsed = review_graph(zip, zip.entries()[0], {}, meter);
  const bool is_onnx =
      parsed.faults.empty() || parsed.faults[0].find("not an ONNX") == std::string::npos;
  if (is_onnx && walked.weights_sha256.empty() != parsed.record.weights_sha256.empty())
    std::abort();
  logit_correction(bytes);
  return 0;
}
