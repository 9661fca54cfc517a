#include "runtime/decoding.hpp"

#include <numeric>

namespace imf {
namespace {

template <typename T>
std::vector<T> pick(const std::vector<T>& items, const std::vector<std::size_t>& indices) {
  std::vector<T> picked;
  picked.reserve(indices.size());
  for (const std::size_t index : indices) picked.push_back(items[index]);
  return picked;
}

}  // namespace

Decoding::Decoding(const Engine& engine, Tensor source, std::size_t rows) : engine_(engine) {
  Group& group = groups_.emplace_back();
  group.source = std::move(source);
  group.prefixes.resize(rows);
  group.origins.resize(rows);
  std::iota(group.origins.begin(), group.origins.end(), 0);
}

std::vector<std::span<const float>> Decoding::step(const Tokens& tokens) {
  std::vector<std::span<const float>> logits;
  auto token = tokens.begin();
  const float correction = engine_.logit_correction().value_or(1);
  for (Group& group : groups_) {
    for (Tokens& prefix : group.prefixes) {
      if (engine_.decoder().has_cache()) prefix.clear();
      prefix.push_back(*token++);
    }
    group.last = engine_.decoder().run(group.prefixes, group.source, group.last.presents);
    const Shape shape = shape_of(group.last.logits);
    const std::span<const float> all = floats_of(group.last.logits);
    group.logits.resize(shape[0] * shape[2]);
    for (std::int64_t row = 0; row < shape[0]; ++row) {
      const std::span<float> own = std::span(group.logits).subspan(row * shape[2], shape[2]);
      std::ranges::transform(all.subspan(((row + 1) * shape[1] - 1) * shape[2], shape[2]),
                             own.begin(), [&](float logit) { return logit * correction; });
      logits.emplace_back(own);
    }
  }
  return logits;
}

void Decoding::keep(const std::vector<std::size_t>& sequences) {
  if (!engine_.can_batch()) {
    groups_ = pick(groups_, sequences);
    return;
  }
  Group& group = groups_[0];
  for (Tensor& present : group.last.presents) present = select_rows(present, sequences);
  group.prefixes = pick(group.prefixes, sequences);
  // Beams of one input trade places on most steps, and their source need not move with them.
  const std::vector<std::size_t> origins = pick(group.origins, sequences);
  if (origins != group.origins) group.source = select_rows(group.source, sequences);
  group.origins = origins;
}

}  // namespace imf
