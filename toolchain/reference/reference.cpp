#include "reference/reference.hpp"

#include <Eigen/Core>
#include <cmath>
#include <limits>
#include <map>
#include <numbers>

#include "base/cpu.hpp"
#include "base/parallel.hpp"
#include "engine/classifier.hpp"
#include "reference/products.hpp"

namespace imf {
namespace {

using Eigen::Index;
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// transformers' _relative_position_bucket, for key position minus query position.
Index relative_bucket(Index relative, bool bidirectional, const Config& config) {
  Index count = config.num_buckets;
  Index bucket = 0;
  if (bidirectional) {
    count /= 2;
    if (relative > 0) bucket = count;
  }
  const Index distance = bidirectional ? std::abs(relative) : -std::min<Index>(relative, 0);
  const Index max_exact = count / 2;
  if (distance < max_exact) return bucket + distance;
  const float logarithmic = std::log(static_cast<float>(distance) / static_cast<float>(max_exact)) /
                            static_cast<float>(std::log(static_cast<double>(config.max_distance) /
                                                        static_cast<double>(max_exact))) *
                            static_cast<float>(count - max_exact);
  return bucket + std::min(max_exact + static_cast<Index>(logarithmic), count - 1);
}

void apply_activation(Activation activation, Eigen::Ref<Eigen::RowVectorXf> row) {
  auto x = row.array();
  switch (activation) {
    case Activation::relu:
      x = x.max(0.0F);
      break;
    case Activation::silu:
      x = x / (1 + (-x).exp());
      break;
    case Activation::gelu:
      x = x.unaryExpr(
          [](float v) { return v * (1 + std::erf(v / std::numbers::sqrt2_v<float>)) / 2; });
      break;
    case Activation::gelu_tanh:
      x = x * (1 + (std::sqrt(2 / std::numbers::pi_v<float>) * (x + 0.044715F * x.cube())).tanh()) /
          2;
      break;
  }
}

void multiply(Eigen::Ref<Matrix> out, const Eigen::Ref<const Matrix>& left,
              const Eigen::Ref<const Matrix>& right, bool transposes_right) {
  (has_avx2() ? multiply_with_avx2 : multiply_on_any_cpu)(
      {{out.data(), out.rows(), out.cols(), out.outerStride()},
       {left.data(), left.rows(), left.cols(), left.outerStride()},
       {right.data(), right.rows(), right.cols(), right.outerStride()},
       transposes_right});
}

void append_rows(Matrix& cache, Index length, const Eigen::Ref<const Matrix>& rows) {
  const Index needed = length + rows.rows();
  if (cache.rows() < needed) cache.conservativeResize(needed + needed / 4, rows.cols());
  cache.middleRows(length, rows.rows()) = rows;
}

struct KeysAndValues {
  Matrix keys, values;  ///< [positions, heads * d_kv], perhaps with spare rows.
};

struct Caches final : Sequence {
  // By decoder layer.
  std::shared_ptr<const std::vector<KeysAndValues>> source;
  std::vector<KeysAndValues> fed;
  Index positions = 0;

  [[nodiscard]] std::size_t length() const override { return positions; }
  [[nodiscard]] std::unique_ptr<Sequence> fork() const override {
    return std::make_unique<Caches>(*this);
  }
  void rewind(std::size_t length) override { positions = static_cast<Index>(length); }
};

/// The weights, and what both kinds of model compute with them.
class Equations {
 public:
  Equations(const WeightSource& weights, int threads, const Progress& progress);

 protected:
  using Weight = Eigen::Map<const Matrix>;
  /// Where one sequence's rows are, among the stacked rows of all.
  struct Span {
    Index start = 0, count = 0;
  };
  /// What the queries of one sequence look at.
  struct Attended {
    const float *keys = nullptr, *values = nullptr;
    Index count = 0;
  };

  [[nodiscard]] Weight weight(const TensorSpec& spec) const;
  Matrix embed(const TensorSpec& table, const std::vector<Tokens>& rows,
               std::vector<Span>& spans) const;
  [[nodiscard]] Matrix norm(const Matrix& x, const TensorSpec& spec) const;
  [[nodiscard]] Matrix project(const Matrix& x, const TensorSpec& spec) const;
  [[nodiscard]] Matrix feed_forward(const Matrix& x, const FeedForwardLayout& layer) const;
  [[nodiscard]] Matrix attend(const Matrix& queries, const std::vector<Span>& spans,
                              const std::vector<Attended>& attended, const TensorSpec* bias,
                              bool causal) const;
  /// The encoder's layers and its final norm.
  Matrix run_encoder(Matrix x, const std::vector<Span>& spans, Meter& meter) const;
  static std::vector<Logits> logits_of(const Matrix& stacked, const std::vector<Span>& spans);

  EngineTraits traits_;
  const Config& config_;
  const Layout& layout_;

 private:
  void add_bias(Matrix& scores, Index first_query, const TensorSpec& table, Index head,
                bool causal) const;
  void in_parallel(Index count, Index work, const std::function<void(Index)>& task) const;

  int threads_;
  std::map<std::string, std::vector<float>> weights_;
};

class Reference final : public Engine, Equations {
 public:
  using Equations::Equations;

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }
  [[nodiscard]] std::size_t batch_limit(std::size_t source_length,
                                        std::size_t output_length) const override {
    return sequences_in_budget(2 * config_.num_decoder_layers * config_.d_inner() *
                               (source_length + output_length));
  }
  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& meter) const override;
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds,
                                           Meter& meter) const override;
};

class ReferenceClassifier final : public Classifier, Equations {
 public:
  using Equations::Equations;

  [[nodiscard]] const EngineTraits& traits() const override { return traits_; }

 private:
  [[nodiscard]] std::vector<Logits> classify(std::span<const PlaneRow> rows,
                                             Meter& meter) const override;
};

Equations::Equations(const WeightSource& weights, int threads, const Progress& progress)
    : traits_{.name = weights.name()},
      config_(weights.config()),
      layout_(weights.layout()),
      threads_(thread_count(threads)) {
  for (const TensorSpec& spec : layout_.tensors) weights_[spec.name] = {};
  Meter meter(progress, "loading the reference", weights_.size());
  parallel_for(weights_.size(), threads_, meter, [&](std::size_t i) {
    weights_.at(layout_.tensors[i].name) = weights.read(layout_.tensors[i]);
    meter.advance(1);
  });
}

Equations::Weight Equations::weight(const TensorSpec& spec) const {
  return {weights_.at(spec.name).data(), spec.rows(), spec.columns()};
}

// `work` is in multiplications. Below about a millisecond's worth, threads cost more than they
// save.
void Equations::in_parallel(Index count, Index work, const std::function<void(Index)>& task) const {
  constexpr Index kWorthThreads = 1 << 24;
  Meter silent;
  parallel_for(count, work < kWorthThreads ? 1 : threads_, silent,
               [&](std::size_t i) { task(static_cast<Index>(i)); });
}

Matrix Equations::embed(const TensorSpec& table, const std::vector<Tokens>& rows,
                        std::vector<Span>& spans) const {
  Tokens stacked;
  for (const Tokens& row : rows) {
    spans.push_back({.start = std::ssize(stacked), .count = std::ssize(row)});
    stacked.insert(stacked.end(), row.begin(), row.end());
  }
  return weight(table)(stacked, Eigen::placeholders::all);
}

Matrix Equations::norm(const Matrix& x, const TensorSpec& spec) const {
  const Weight gain = weight(spec);
  Matrix result(x.rows(), x.cols());
  for (Index row = 0; row < x.rows(); ++row) {
    const float variance = x.row(row).squaredNorm() / static_cast<float>(x.cols());
    result.row(row) = (x.row(row) / std::sqrt(variance + config_.epsilon)).cwiseProduct(gain);
  }
  return result;
}

Matrix Equations::project(const Matrix& x, const TensorSpec& spec) const {
  // Fixed blocks, so that the sums do not depend on the number of threads.
  constexpr Index kRows = 1024;
  constexpr Index kOutputs = 192;
  const Weight matrix = weight(spec);
  Matrix result(x.rows(), matrix.rows());
  const Index across = (matrix.rows() + kOutputs - 1) / kOutputs;
  const Index down = (x.rows() + kRows - 1) / kRows;
  // Reading a weight from memory takes about as long as multiplying by it 8 times.
  in_parallel(across * down, (x.rows() + 8) * matrix.size(), [&](Index block) {
    const Index top = block / across * kRows;
    const Index left = block % across * kOutputs;
    const Index height = std::min(kRows, x.rows() - top);
    const Index width = std::min(kOutputs, matrix.rows() - left);
    multiply(result.block(top, left, height, width), x.middleRows(top, height),
             matrix.middleRows(left, width), /*transposes_right=*/true);
  });
  return result;
}

Matrix Equations::feed_forward(const Matrix& x, const FeedForwardLayout& layer) const {
  const Matrix normed = norm(x, layer.norm);
  Matrix hidden = project(normed, layer.activated);
  in_parallel(hidden.rows(), 32 * hidden.size(),
              [&](Index row) { apply_activation(config_.activation, hidden.row(row)); });
  if (layer.up) hidden.array() *= project(normed, *layer.up).array();
  return project(hidden, layer.down);
}

void Equations::add_bias(Matrix& scores, Index first_query, const TensorSpec& table, Index head,
                         bool causal) const {
  const Weight biases = weight(table);
  const Index keys = scores.cols();
  Eigen::RowVectorXf by_distance(keys + scores.rows() - 1);
  for (Index i = 0; i < by_distance.size(); ++i) {
    const Index relative = i - (first_query + scores.rows() - 1);
    by_distance[i] = causal && relative > 0
                         ? -std::numeric_limits<float>::infinity()
                         : biases(relative_bucket(relative, !causal, config_), head);
  }
  for (Index query = 0; query < scores.rows(); ++query) {
    scores.row(query) += by_distance.segment(scores.rows() - 1 - query, keys);
  }
}

Matrix Equations::attend(const Matrix& queries, const std::vector<Span>& spans,
                         const std::vector<Attended>& attended, const TensorSpec* bias,
                         bool causal) const {
  Matrix context(queries.rows(), queries.cols());
  const Index heads = config_.num_heads;
  const Index width = config_.d_kv;
  in_parallel(std::ssize(spans) * heads, 8 * queries.size() * attended[0].count, [&](Index task) {
    const Span& span = spans[task / heads];
    const Attended& seen = attended[task / heads];
    const Index head = task % heads;
    const auto of_head = [&](const float* rows) {
      return Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
          rows + head * width, seen.count, width, Eigen::OuterStride<>(queries.cols()));
    };
    // In blocks, since a whole score matrix grows with the square of a text's length.
    constexpr Index kQueries = 512;
    for (Index done = 0; done < span.count; done += kQueries) {
      const Index count = std::min(kQueries, span.count - done);
      Matrix scores(count, seen.count);
      multiply(scores, queries.block(span.start + done, head * width, count, width),
               of_head(seen.keys), /*transposes_right=*/true);
      // The queries are the last positions among the keys.
      if (bias != nullptr) add_bias(scores, seen.count - span.count + done, *bias, head, causal);
      for (auto row : scores.rowwise()) {
        row = (row.array() - row.maxCoeff()).exp();
        row /= row.sum();
      }
      multiply(context.block(span.start + done, head * width, count, width), scores,
               of_head(seen.values), /*transposes_right=*/false);
    }
  });
  return context;
}

Matrix Equations::run_encoder(Matrix x, const std::vector<Span>& spans, Meter& meter) const {
  const TensorSpec* bias = nullptr;
  for (const LayerLayout& layer : layout_.encoder.layers) {
    if (layer.position_bias) bias = &*layer.position_bias;
    const Matrix normed = norm(x, layer.self.norm);
    const Matrix keys = project(normed, layer.self.k);
    const Matrix values = project(normed, layer.self.v);
    std::vector<Attended> attended;
    attended.reserve(spans.size());
    for (const Span& span : spans) {
      attended.push_back({keys.row(span.start).data(), values.row(span.start).data(), span.count});
    }
    x += project(attend(project(normed, layer.self.q), spans, attended, bias, false), layer.self.o);
    x += feed_forward(x, layer.feed_forward);
    meter.tick();
  }
  return norm(x, layout_.encoder.final_norm);
}

std::vector<Logits> Equations::logits_of(const Matrix& stacked, const std::vector<Span>& spans) {
  std::vector<Logits> logits;
  for (const auto& [start, count] : spans) {
    const float* first = stacked.row(start).data();
    logits.push_back({.values = {first, first + count * stacked.cols()},
                      .vocab_size = static_cast<std::size_t>(stacked.cols())});
  }
  return logits;
}

Sequences Reference::encode(std::span<const Tokens> rows, Meter& meter) const {
  if (rows.empty()) return {};
  std::vector<Tokens> seen(rows.begin(), rows.end());
  for (Tokens& row : seen) {
    if (!config_.input_eos) row.pop_back();
    row.insert(row.begin(), config_.prefix_ids.begin(), config_.prefix_ids.end());
  }
  std::vector<Span> spans;
  Matrix x = embed(layout_.encoder.embedding, seen, spans);
  x = run_encoder(std::move(x), spans, meter);

  std::vector<std::vector<KeysAndValues>> sources(rows.size());
  for (const LayerLayout& layer : layout_.decoder.layers) {
    const Matrix keys = project(x, layer.cross->k);
    const Matrix values = project(x, layer.cross->v);
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const auto [start, count] = spans[i];
      sources[i].push_back({keys.middleRows(start, count), values.middleRows(start, count)});
    }
  }
  Sequences sequences;
  for (std::vector<KeysAndValues>& source : sources) {
    auto sequence = std::make_unique<Caches>();
    sequence->fed.resize(source.size());
    sequence->source = std::make_shared<const std::vector<KeysAndValues>>(std::move(source));
    sequences.push_back(std::move(sequence));
  }
  return sequences;
}

std::vector<Logits> Reference::decode(std::span<const Feed> feeds, Meter& meter) const {
  if (feeds.empty()) return {};
  std::vector<Caches*> sequences;
  std::vector<Tokens> fed;
  for (const Feed& feed : feeds) {
    sequences.push_back(static_cast<Caches*>(feed.sequence));
    fed.push_back(feed.tokens);
    if (feed.sequence->length() == 0) fed.back()[0] = config_.start_token;
  }
  std::vector<Span> spans;
  Matrix x = embed(layout_.decoder.embedding, fed, spans);
  const TensorSpec* bias = nullptr;
  for (std::size_t depth = 0; const LayerLayout& layer : layout_.decoder.layers) {
    if (layer.position_bias) bias = &*layer.position_bias;
    const Matrix normed = norm(x, layer.self.norm);
    const Matrix keys = project(normed, layer.self.k);
    const Matrix values = project(normed, layer.self.v);
    std::vector<Attended> own;
    std::vector<Attended> source;
    for (std::size_t i = 0; i < spans.size(); ++i) {
      const auto [start, count] = spans[i];
      Caches& sequence = *sequences[i];
      KeysAndValues& cache = sequence.fed[depth];
      append_rows(cache.keys, sequence.positions, keys.middleRows(start, count));
      append_rows(cache.values, sequence.positions, values.middleRows(start, count));
      own.push_back({cache.keys.data(), cache.values.data(), sequence.positions + count});
      const KeysAndValues& input = (*sequence.source)[depth];
      source.push_back({input.keys.data(), input.values.data(), input.keys.rows()});
    }
    x += project(attend(project(normed, layer.self.q), spans, own, bias, true), layer.self.o);
    const Matrix queries = project(norm(x, layer.cross->norm), layer.cross->q);
    x += project(attend(queries, spans, source, nullptr, false), layer.cross->o);
    x += feed_forward(x, layer.feed_forward);
    meter.tick();
    ++depth;
  }
  x = norm(x, layout_.decoder.final_norm);
  if (config_.scaled_output) x /= std::sqrt(static_cast<float>(config_.d_model));

  for (std::size_t i = 0; i < spans.size(); ++i) sequences[i]->positions += spans[i].count;
  return logits_of(project(x, layout_.head), spans);
}

std::vector<Logits> ReferenceClassifier::classify(std::span<const PlaneRow> rows,
                                                  Meter& meter) const {
  std::vector<Tokens> ids, planes;
  for (const PlaneRow& row : rows) {
    ids.emplace_back(row.ids.begin(), row.ids.end());
    planes.emplace_back(row.planes.begin(), row.planes.end());
  }
  std::vector<Span> spans, same_spans;
  Matrix x = embed(layout_.encoder.embedding, ids, spans);
  x += embed(layout_.classifier->embedding, planes, same_spans);
  Matrix logits = project(run_encoder(std::move(x), spans, meter), layout_.head);
  logits.rowwise() += weight(layout_.classifier->bias).row(0);
  return logits_of(logits, spans);
}

}  // namespace

std::unique_ptr<const Engine> load_reference(const WeightSource& weights, int threads,
                                             const Progress& progress) {
  if (weights.layout().classifier)
    return std::make_unique<ReferenceClassifier>(weights, threads, progress);
  return std::make_unique<Reference>(weights, threads, progress);
}

}  // namespace imf
