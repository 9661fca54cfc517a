#include "engine/weights.hpp"

#include <algorithm>
#include <map>

#include "archive/initializers.hpp"
#include "base/errors.hpp"
#include "t5/precision.hpp"
#include "t5/stored.hpp"

namespace imf::native {
namespace {

template <typename T>
std::vector<T> read_all(const Initializer& tensor) {
  // The vector grows as bytes arrive, since a stream may have far fewer than it claims.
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
#ifdef __wasm__
  using Half = __fp16;
#else
  using Half = _Float16;
#endif
  const std::vector<Half> halves = read_all<Half>(tensor);
  return {halves.begin(), halves.end()};
}

/// Lists the tensors of one graph, and then puts each in its place as it streams by.
class StackLoader {
 public:
  StackLoader(const Config& config, Precision precision, const StackLayout& layout,
              const Kernels& kernels, StackWeights& stack)
      : config_(config), precision_(precision), kernels_(kernels), memory_(stack.memory) {
    table(layout.embedding, stack.embedding);
    stack.layers.resize(layout.layers.size());
    for (std::size_t i = 0; i < stack.layers.size(); ++i) layer(layout.layers[i], stack.layers[i]);
    gains(stored_table(layout.final_norm), stack.final_norm);
  }

  void table(const TensorSpec& spec, std::vector<float>& values) {
    expect({stored_table(spec), stored_table(spec, ElementType::f16)},
           [&values](const Initializer& tensor) { values = read_floats(tensor); });
  }

  void floats(const MatrixSpec& spec, Matrix& matrix) {
    expect({stored_matrix(spec, MatrixForm::f32)[0], stored_matrix(spec, MatrixForm::f16)[0]},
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
  using Take = std::function<void(const Initializer&)>;

  struct Expected {
    /// The tensor may have any of these forms, which share a name.
    std::vector<GraphWeight> forms;
    Take take;
    std::string after;  ///< A tensor that must come first.

    [[nodiscard]] bool fits(const Initializer& tensor) const {
      return std::ranges::any_of(forms, [&](const GraphWeight& form) {
        return tensor.type == form.type && tensor.shape == form.shape &&
               tensor.bytes == form.bytes();
      });
    }
  };

  void expect(const std::vector<GraphWeight>& forms, Take take, std::string after = {}) {
    expected_[forms[0].name] = {forms, std::move(take), std::move(after)};
  }

  void pack(WeightType type, const MatrixSpec& spec, const Initializer& tensor, Matrix& matrix) {
    matrix = pack_matrix(type, spec.inputs, spec.outputs, tensor.read, memory_);
    kernels_.measure(matrix);
  }

  void layer(const LayerLayout& layout, LayerWeights& weights) {
    gains(stored_table(layout.self.norm), weights.self.norm);
    linear(MatrixSpec::of(layout.self), weights.self.qkv);
    linear(MatrixSpec::of(layout.self.o), weights.self.o);
    if (layout.position_bias) {
      bias(stored_position_table(config_, *layout.position_bias, layout.cross.has_value()),
           weights.self.bias);
    }
    if (layout.cross) {
      CrossAttentionWeights& cross = weights.cross.emplace();
      gains(stored_table(layout.cross->norm), cross.norm);
      linear(MatrixSpec::of(layout.cross->q), cross.q);
      linear(MatrixSpec::of(layout.cross->o), cross.o);
      projection(MatrixSpec::of(layout.cross->k), cross.k);
      projection(MatrixSpec::of(layout.cross->v), cross.v);
    }
    const FeedForwardLayout& dense = layout.feed_forward;
    gains(stored_table(dense.norm), weights.feed_forward.norm);
    feed_forward(dense.activated, weights.feed_forward.activated);
    if (dense.up) feed_forward(*dense.up, weights.feed_forward.up.emplace());
    feed_forward(dense.down, weights.feed_forward.down);
  }

  void gains(const GraphWeight& stored, Gains& values) {
    expect({stored}, [&values](const Initializer& tensor) {
      values = read_floats(tensor);
      values.resize(padded(values.size()));
    });
  }

  void bias(const GraphWeight& stored, std::vector<float>& table) {
    expect({stored}, [distances = stored.shape[1], &table](const Initializer& tensor) {
      const std::vector<float> values = read_floats(tensor);
      for (auto head = values.begin(); head != values.end(); head += distances) {
        table.insert(table.end(), kPagePositions, head[0]);
        table.insert(table.end(), head, head + distances);
        table.insert(table.end(), kPagePositions, head[distances - 1]);
      }
    });
  }

  void projection(const MatrixSpec& spec, SourceProjection& projection) {
    if (traits_of(precision_).is_quantized) gains(stored_input_scale(spec), projection.gains);
    linear(spec, projection.matrix);
  }

  void linear(const MatrixSpec& spec, Matrix& matrix) {
    if (form_of(precision_, false) != MatrixForm::int8) return floats(spec, matrix);
    const std::vector<GraphWeight> stored = stored_matrix(spec, MatrixForm::int8);
    expect({stored[0]}, [this, spec, &matrix](const Initializer& values) {
      pack(WeightType::i8, spec, values, matrix);
    });
    expect(
        {stored[1]},
        [&matrix](const Initializer& scales) {
          std::ranges::copy(read_floats(scales), matrix.scales.begin());
        },
        spec.name);
  }

  void feed_forward(const TensorSpec& tensor, Matrix& matrix) {
    const MatrixSpec spec = MatrixSpec::of(tensor);
    if (form_of(precision_, true) != MatrixForm::int4) return linear(spec, matrix);
    const std::vector<GraphWeight> stored = stored_matrix(spec, MatrixForm::int4);
    expect({stored[0]}, [this, spec, &matrix](const Initializer& nibbles) {
      pack(WeightType::i4, spec, nibbles, matrix);
    });
    expect(
        {stored[1]},
        [&matrix](const Initializer& scales) { pack_block_scales(matrix, scales.read); },
        spec.name);
    expect(
        {stored[2]},
        [&matrix](const Initializer& unit) {
          std::fill_n(matrix.scales.begin(), matrix.outputs, read_floats(unit)[0] / 127);
        },
        spec.name);
  }

  const Config& config_;
  Precision precision_;
  const Kernels& kernels_;
  Arena& memory_;
  std::map<std::string, Expected> expected_;
};

}  // namespace

Weights load_stack(const ProtoMessage& graph, const std::string& name, const KnownModel& model,
                   Stack stack, const Kernels& kernels) {
  const Layout layout(model.config);
  Weights weights{.config = model.config,
                  .has_compact_cache = model.precision != Precision::fp32,
                  .encoder = {},
                  .decoder = {},
                  .head = {}};
  const bool is_decoder = stack == Stack::decoder;
  StackWeights& into = is_decoder ? weights.decoder : weights.encoder;
  into.memory = Arena(graph.size());
  StackLoader loader(model.config, model.precision, is_decoder ? layout.decoder : layout.encoder,
                     kernels, into);
  if (layout.classifier) {
    loader.table(layout.classifier->embedding, weights.plane_embedding);
    loader.table(layout.classifier->bias, weights.head_bias);
  }
  if (layout.classifier || is_decoder) loader.floats(MatrixSpec::of(layout.head), weights.head);
  loader.load(graph, name);
  return weights;
}

}  // namespace imf::native
