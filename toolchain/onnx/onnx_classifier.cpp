#include "onnx/onnx_classifier.hpp"

#include <algorithm>
#include <array>

#include "archive/names.hpp"
#include "base/errors.hpp"

namespace imf {
namespace {

Tensor one_row(std::span<const int> ids) {
  auto [tensor, values] = new_tensor<std::int64_t>({1, std::ssize(ids)});
  std::ranges::copy(ids, values);
  return tensor;
}

}  // namespace

OnnxClassifier::OnnxClassifier(Session session)
    : session_(std::move(session)),
      traits_{.name = session_.name(), .can_batch = false, .weight_bytes = session_.graph_bytes()} {
  const std::vector<Session::Port>& inputs = session_.inputs();
  const std::array<std::string, 2> wanted{kIdsInput, kPlanesInput};
  std::vector<std::string> names(inputs.size());
  std::ranges::transform(inputs, names.begin(), &Session::Port::name);
  if (!std::ranges::is_permutation(names, wanted))
    refuse(session_.name(), "does not take {} and {}; check the zip with imf validate", kIdsInput,
           kPlanesInput);
  // The runtimes read the first output, whatever its name.
  const std::vector<Session::Port>& outputs = session_.outputs();
  if (outputs.empty() || (outputs.size() > 1 && outputs[0].name != kClassLogitsOutput))
    refuse(session_.name(), "does not give {} first; check the zip with imf validate",
           kClassLogitsOutput);
  has_ids_first_ = names[0] == kIdsInput;
}

std::size_t OnnxClassifier::class_count() const {
  const Shape& declared = session_.outputs()[0].shape;
  if (declared.size() == 3 && declared[2] > 0) return declared[2];
  Meter silent;
  return classify(std::array{PlaneRow{Tokens{kFirstByteToken}, Tokens{0}}}, silent)[0].vocab_size;
}

std::vector<Logits> OnnxClassifier::classify(std::span<const PlaneRow> rows, Meter& meter) const {
  std::vector<Logits> logits;
  for (const auto& [ids, planes, is_unread] : rows) {
    std::vector<Tensor> inputs{one_row(ids), one_row(planes)};
    if (!has_ids_first_) std::swap(inputs[0], inputs[1]);
    const Tensor output = session_.run(inputs, Session::scratch_for(ids.size()))[0];
    const Shape shape = shape_of(output);
    if (shape.size() != 3 || shape[0] != 1 || shape[1] != std::ssize(ids) || shape[2] < 2) {
      refuse(session_.name(), "gave logits of shape {} for {} bytes; re-export the model", shape,
             ids.size());
    }
    const std::span<const float> values = floats_of(output);
    logits.push_back({.values = {values.begin(), values.end()},
                      .vocab_size = static_cast<std::size_t>(shape[2])});
    meter.tick();
  }
  return logits;
}

}  // namespace imf
