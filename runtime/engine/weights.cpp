#include "engine/weights.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "archive/initializers.hpp"
#include "base/errors.hpp"
#include "t5/blocks.hpp"
#include "t5/layout.hpp"
#include "t5/position_bias.hpp"
#include "t5/precision.hpp"

namespace imf::native {
namespace {

using Shape = std::vector<std::int64_t>;

template <typename T>
std::vector<T> read_all(const Initializer& tensor) {
  // It grows as the bytes come, since a stream may have far fewer than it claims.
  constexpr std::size_t kPiece = 1 << 20;
  std::vector<T> values;
  for (const std::size_t count = tensor.bytes / sizeof(T); values.size() < count;) {
    const std::size_t done = values.size();
    values.resize(std::min(count, done + kPiece));
    tensor.read(std::as_writable_bytes(std::span(values).subspan(done)));
  }
  return values;
}

std::vector<float> read_floats(const Initializer& tensor) {
  if (tensor.type == ElementType::f32) return read_all<float>(tensor);
  const std::vector<_Float16> halves = read_all<_Float16>(tensor);
  return {halves.begin(), halves.end()};
}

/// Lists the tensors of one graph, under the names and in the forms that the `graph` room gives
/// them, and then puts each in its place as it streams by.
class StackLoader {
 public:
  StackLoader(const Config& config, Precision precision, const StackLayout& layout,
              StackWeights& stack)
      : config_(config), precision_(precision), memory_(stack.memory) {
    table(layout.embedding, stack.embedding);
    stack.layers.resize(layout.layers.size());
    for (std::size_t i = 0; i < stack.layers.size(); ++i) layer(layout.layers[i], stack.layers[i]);
    gains(layout.final_norm.name, stack.final_norm);
  }

  void table(const TensorSpec& spec, std::vector<float>& values) {
    expect(spec.name, float_types(), spec.shape,
           [&values](const Initializer& tensor) { values = read_floats(tensor); });
  }

  void floats(const TensorSpec& spec, Matrix& matrix) {
    expect(spec.name, float_types(), {spec.columns(), spec.rows()},
           [this, spec, &matrix](const Initializer& tensor) {
             pack(tensor.type == ElementType::f32 ? WeightType::f32 : WeightType::f16, spec, tensor,
                  matrix);
           });
  }

  /// `name` is for errors.
  void load(const ProtoMessage& graph, const std::string& name) {
    const auto refuse_tensor = [&](const std::string& tensor) {
      refuse(name, "lacks {} in the form that its record promises; export the model again", tensor);
    };
    visit_initializers(graph, [&](const Initializer& tensor) {
      const auto found = expected_.find(tensor.name);
      if (found == expected_.end()) return;
      const Expected& wanted = found->second;
      if (!wanted.fits(tensor) || expected_.contains(wanted.after)) refuse_tensor(tensor.name);
      wanted.take(tensor);
      expected_.erase(found);
    });
    if (!expected_.empty()) refuse_tensor(expected_.begin()->first);
  }

 private:
  using Types = std::vector<ElementType>;
  using Take = std::function<void(const Initializer&)>;
  static Types float_types() { return {ElementType::f32, ElementType::f16}; }

  struct Expected {
    Types types;
    Shape shape;
    Take take;
    std::string after;  ///< A tensor that must come first.

    [[nodiscard]] bool fits(const Initializer& tensor) const {
      const std::int64_t size = tensor.type == ElementType::f32   ? 4
                                : tensor.type == ElementType::f16 ? 2
                                                                  : 1;
      return std::ranges::count(types, tensor.type) > 0 && tensor.shape == shape &&
             std::cmp_equal(tensor.bytes,
                            std::accumulate(shape.begin(), shape.end(), size, std::multiplies()));
    }
  };

  void expect(const std::string& name, Types types, Shape shape, Take take,
              std::string after = {}) {
    expected_[name] = {std::move(types), std::move(shape), std::move(take), std::move(after)};
  }

  void pack(WeightType type, const TensorSpec& spec, const Initializer& tensor, Matrix& matrix) {
    matrix = pack_matrix(type, spec.columns(), spec.rows(), tensor.read, memory_);
  }

  void layer(const LayerLayout& layout, LayerWeights& weights) {
    gains(layout.self.norm.name, weights.self.norm);
    linear({layout.self.q.name + ".stacked", {3 * config_.d_inner(), config_.d_model}},
           weights.self.qkv);
    linear(layout.self.o, weights.self.o);
    if (layout.position_bias)
      bias(layout.position_bias->name, layout.cross.has_value(), weights.self.bias);
    if (layout.cross) {
      CrossAttentionWeights& cross = weights.cross.emplace();
      gains(layout.cross->norm.name, cross.norm);
      linear(layout.cross->q, cross.q);
      linear(layout.cross->o, cross.o);
      projection(layout.cross->k, cross.k);
      projection(layout.cross->v, cross.v);
    }
    const FeedForwardLayout& dense = layout.feed_forward;
    gains(dense.norm.name, weights.feed_forward.norm);
    wide_linear(dense.activated, weights.feed_forward.activated);
    if (dense.up) wide_linear(*dense.up, weights.feed_forward.up.emplace());
    wide_linear(dense.down, weights.feed_forward.down);
  }

  void gains(const std::string& name, Gains& values) {
    expect(name, {ElementType::f32}, {config_.d_model}, [&values](const Initializer& tensor) {
      values = read_floats(tensor);
      values.resize(padded(values.size()));
    });
  }

  void bias(const std::string& name, bool is_causal, std::vector<float>& table) {
    const std::int64_t distances = config_.max_distance + 1 + farthest_ahead(config_, is_causal);
    expect(name, {ElementType::f32}, {config_.num_heads, distances},
           [distances, &table](const Initializer& tensor) {
             const std::vector<float> stored = read_floats(tensor);
             for (auto head = stored.begin(); head != stored.end(); head += distances) {
               table.insert(table.end(), kPagePositions, head[0]);
               table.insert(table.end(), head, head + distances);
               table.insert(table.end(), kPagePositions, head[distances - 1]);
             }
           });
  }

  void projection(const TensorSpec& spec, SourceProjection& projection) {
    if (traits_of(precision_).is_quantized) gains(spec.name + ".input_scale", projection.gains);
    linear(spec, projection.matrix);
  }

  void linear(const TensorSpec& spec, Matrix& matrix) {
    if (!traits_of(precision_).is_quantized) return floats(spec, matrix);
    expect(spec.name, {ElementType::i8}, {spec.columns(), spec.rows()},
           [this, spec, &matrix](const Initializer& tensor) {
             pack(WeightType::i8, spec, tensor, matrix);
           });
    expect(
        spec.name + ".scale", {ElementType::f32}, {spec.rows()},
        [&matrix](const Initializer& tensor) {
          std::ranges::copy(read_floats(tensor), matrix.scales.begin());
        },
        spec.name);
  }

  void wide_linear(const TensorSpec& spec, Matrix& matrix) {
    if (precision_ != Precision::int4) return linear(spec, matrix);
    const std::int64_t blocks = divide_up(spec.columns(), kInt4Block);
    expect(spec.name, {ElementType::u8}, {spec.rows(), blocks, kInt4Block / 2},
           [this, spec, &matrix](const Initializer& tensor) {
             pack(WeightType::i4, spec, tensor, matrix);
           });
    expect(
        spec.name + ".scale", {ElementType::f16}, {spec.rows() * blocks},
        [&matrix](const Initializer& tensor) { pack_block_scales(matrix, tensor.read); },
        spec.name);
    expect(
        spec.name + ".scale_unit", {ElementType::f32}, {},
        [&matrix](const Initializer& tensor) {
          std::fill_n(matrix.scales.begin(), matrix.outputs, read_floats(tensor)[0] / 127);
        },
        spec.name);
  }

  const Config& config_;
  Precision precision_;
  Arena& memory_;
  std::map<std::string, Expected> expected_;
};

}  // namespace

Weights load_stack(const ProtoMessage& graph, const std::string& name, const KnownModel& model,
                   Stack stack) {
  const Layout layout(model.config);
  Weights weights{.config = model.config, .encoder = {}, .decoder = {}, .head = {}};
  const bool is_decoder = stack == Stack::decoder;
  StackLoader loader(model.config, model.precision, is_decoder ? layout.decoder : layout.encoder,
                     is_decoder ? weights.decoder : weights.encoder);
  if (layout.classifier) {
    loader.table(layout.classifier->embedding, weights.plane_embedding);
    loader.table(layout.classifier->bias, weights.head_bias);
  }
  if (layout.classifier || is_decoder) loader.floats(layout.head, weights.head);
  loader.load(graph, name);
  return weights;
}

}  // namespace imf::native
