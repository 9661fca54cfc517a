#include "engine/native_classifier.hpp"

#include <algorithm>

namespace imf::native {

NativeClassifier::NativeClassifier(std::string name, Weights weights, const Kernels& kernels,
                                   int threads)
    : runner_(std::move(weights), kernels, threads),
      traits_{.name = std::move(name),
              .instruction_set = std::string(kernels.name),
              .token_cost = 1,
              .weight_bytes = runner_.weights().bytes()} {}

std::vector<Logits> NativeClassifier::classify(std::span<const PlaneRow> rows, Meter& meter) const
    try {
  // Every forward pass is as large as an encoder's, so freeing a window's memory would gain
  // nothing.
  constexpr std::size_t kMostRowsKept = 2048;
  const Config& config = runner_.weights().config;
  Tokens ids, planes;
  std::vector<Cache> scratch(rows.size(), encoder_cache(config));
  std::vector<Span> spans;
  std::vector<Logits> logits(rows.size());
  std::vector<std::size_t> wanted;
  std::vector<float*> destinations;  // Where each wanted row's logits go.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const PlaneRow& row = rows[i];
    const std::size_t length = row.ids.size(), classes = config.num_classes;
    scratch[i].open(0, length);
    spans.push_back({ids.size(), length, 0, &scratch[i], length});
    logits[i] = {.values = std::vector<float>(length * classes), .vocab_size = classes};
    for (std::size_t at = 0; at < length; ++at) {
      if (!row.is_unread.empty() && row.is_unread[at] != 0) continue;
      wanted.push_back(ids.size() + at);
      destinations.push_back(&logits[i].values[at * classes]);
    }
    ids.insert(ids.end(), row.ids.begin(), row.ids.end());
    planes.insert(planes.end(), row.planes.begin(), row.planes.end());
  }
  if (wanted.empty()) return logits;
  runner_.with_pass(ids.size() <= kMostRowsKept, meter, [&](Pass& pass) {
    const Rows all = pass.classify(ids, planes, spans, wanted);
    for (std::size_t row = 0; row < all.count; ++row)
      std::copy_n(all[row], all.width, destinations[row]);
  });
  return logits;
} catch (const std::bad_alloc&) {
  fail_for_memory(traits_.name);
}

}  // namespace imf::native
