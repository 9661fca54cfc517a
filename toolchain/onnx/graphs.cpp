#include "onnx/graphs.hpp"

#include <algorithm>
#include <utility>

#include "archive/names.hpp"
#include "base/errors.hpp"

namespace imf {
namespace {

// This many tokens are enough for matmuls to run at full speed, and few enough to need little
// padding.
constexpr std::size_t kEncoderTokens = 768;

std::size_t longest(std::span<const Tokens> rows) {
  return std::ranges::max_element(rows, {}, &Tokens::size)->size();
}

Tensor padded_ids(std::span<const Tokens> rows) {
  const std::size_t length = longest(rows);
  auto [tensor, ids] =
      new_tensor<std::int64_t>({std::ssize(rows), static_cast<std::int64_t>(length)});
  std::fill_n(ids, rows.size() * length, kPadToken);
  for (std::size_t row = 0; row < rows.size(); ++row)
    std::ranges::copy(rows[row], ids + row * length);
  return tensor;
}

std::size_t find_port(const Session& session, const std::vector<Session::Port>& ports,
                      const std::string& name) {
  const auto found = std::ranges::find(ports, name, &Session::Port::name);
  if (found == ports.end())
    refuse(session.name(), "lacks {}; check the zip with imf validate", excerpt(name));
  return found - ports.begin();
}

bool declares_cache(const Shape& shape) {
  return shape.size() == 4 && shape[1] > 0 && shape[3] > 0;
}

}  // namespace

DecoderGraph::DecoderGraph(Session session)
    : session_(std::move(session)),
      ids_input_(find_port(session_, session_.inputs(), kIdsInput)),
      source_input_(find_port(session_, session_.inputs(), kSourceInput)) {
  const std::vector<Session::Port>& inputs = session_.inputs();
  if (inputs.size() > 2) logits_output_ = find_port(session_, session_.outputs(), kLogitsOutput);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    if (i == ids_input_ || i == source_input_) continue;
    const std::string& name = inputs[i].name;
    Shape shape;
    if (name.starts_with("past_")) {
      past_inputs_.push_back(i);
      present_outputs_.push_back(
          find_port(session_, session_.outputs(), "present_" + name.substr(5)));
      // A graph that takes any past shape declares the true one for its presents.
      shape = declares_cache(inputs[i].shape) ? inputs[i].shape
                                              : session_.outputs()[present_outputs_.back()].shape;
    }
    if (!declares_cache(shape)) {
      refuse(session_.name(),
             "its input {} is no past with declared heads and d_kv; re-export the model",
             excerpt(name));
    }
    past_shapes_.push_back(shape);
  }
}

std::int64_t DecoderGraph::cache_floats_per_token() const {
  std::int64_t floats = 0;
  for (const Shape& shape : past_shapes_) floats += shape[1] * shape[3];
  return floats;
}

DecoderGraph::Result DecoderGraph::run(std::span<const Tokens> ids, const Tensor& source,
                                       const std::vector<Tensor>& pasts) const {
  std::vector<Tensor> inputs(session_.inputs().size());
  inputs[ids_input_] = padded_ids(ids);
  inputs[source_input_] = source;
  for (std::size_t i = 0; i < past_inputs_.size(); ++i) {
    const Shape& declared = past_shapes_[i];
    inputs[past_inputs_[i]] =
        pasts.empty() ? new_tensor<float>({std::ssize(ids), declared[1], 0, declared[3]}).first
                      : pasts[i];
  }
  const std::vector<Tensor> outputs = session_.run(inputs, Session::scratch_for(longest(ids)));
  Result result{.logits = outputs.at(logits_output_), .presents = {}};
  for (const std::size_t output : present_outputs_) result.presents.push_back(outputs[output]);
  const Shape shape = shape_of(result.logits);
  if (shape.size() != 3 || shape[0] != std::ssize(ids) || shape[1] < 1 || shape[2] < 2) {
    refuse(session_.name(), "gave logits of shape {}, not [batch, seq, vocab]; re-export the model",
           shape);
  }
  return result;
}

EncoderGraph::EncoderGraph(Session session) : session_(std::move(session)) {
  if (session_.inputs().size() != 1)
    refuse(session_.name(), "takes more than input_ids; re-export the model");
}

Tensor EncoderGraph::run_together(std::span<const Tokens> rows) const {
  return session_.run({padded_ids(rows)}, Session::scratch_for(longest(rows))).at(0);
}

Tensor EncoderGraph::run(std::span<const Tokens> rows, Meter& meter) const {
  const std::size_t length = longest(rows);
  const std::size_t parts =
      std::min(rows.size(), (rows.size() * length + kEncoderTokens - 1) / kEncoderTokens);
  if (parts == 1) return run_together(rows);

  std::vector<Tensor> encoded;
  Shape shape{std::ssize(rows), 0, d_model()};
  for (std::size_t part = 0; part < parts; ++part) {
    const std::size_t first = rows.size() * part / parts;
    const std::size_t count = rows.size() * (part + 1) / parts - first;
    const Shape own = shape_of(encoded.emplace_back(run_together(rows.subspan(first, count))));
    if (own.size() != 3 || std::cmp_not_equal(own[0], count) || own[2] != shape[2])
      refuse(session_.name(), "gave another shape than it declares; re-export the model");
    shape[1] = std::max(shape[1], own[1]);  // A built-in prefix makes it longer than the input.
    meter.tick();
  }
  // Zero rows are padding, so separately encoded parts join into one batch.
  auto [joined, out] = new_tensor<float>(shape);
  for (Tensor& part : encoded) {
    const std::span<const float> values = floats_of(part);
    const std::size_t row_size = shape_of(part)[1] * shape[2];
    for (std::size_t at = 0; at < values.size(); at += row_size, out += shape[1] * shape[2])
      std::fill(std::copy_n(&values[at], row_size, out), out + shape[1] * shape[2], 0.0F);
    part.reset();
  }
  return joined;
}

}  // namespace imf
