// T5's equations, once, for every graph and every precision. The order of operations in the
// norm and the GELUs is the one that ONNX Runtime fuses.
#include "graph/t5.hpp"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>

#include "archive/names.hpp"
#include "base/json.hpp"
#include "graph/ops.hpp"
#include "graph/weight_nodes.hpp"
#include "t5/position_bias.hpp"
#include "t5/tokens.hpp"

namespace imf::graph {
namespace {

Value activate(Activation activation, const Value& x) {
  if (activation == Activation::relu) return op("Relu", {x});
  if (activation == Activation::silu) return x * op("Sigmoid", {x});
  const Value half = x * 0.5F;
  if (activation == Activation::gelu) {
    return half * (op("Erf", {x / scalar(x, std::numbers::sqrt2_v<float>)}) + 1);
  }
  constexpr float kSqrtTwoOverPi = 0.7978845608F;
  return half * (op("Tanh", {(x + pow(x, 3) * 0.044715F) * kSqrtTwoOverPi}) + 1);
}

Value mask_where(const Value& is_padding) { return cast(is_padding, Type::f32) * kMasked; }

class T5 {
 public:
  T5(Graph& graph, QuantizedModel& model, bool any_past_shape)
      : graph_(graph),
        any_past_shape_(any_past_shape),
        model_(model),
        config_(model.weights().config()),
        layout_(model.weights().layout()),
        nodes_(graph) {}

  void encoder() {
    const Value ids = after_prefix(graph_.input(kIdsInput, Type::i64, {"batch", "seq"}));
    const Value is_padding = mask_padding(ids);
    const Value hidden = stack(layout_.encoder, embed(layout_.encoder.embedding, ids));
    // Zero rows tell the decoder where the padding is.
    const Value keep = unsqueeze(cast(op("Not", {is_padding}), Type::f32), {2});
    graph_.output(kEncoderOutput, hidden * keep,
                  {"batch", config_.prefix_ids.empty() ? "seq" : "source_seq", config_.d_model});
  }

  void classifier() {
    const Value ids = graph_.input(kIdsInput, Type::i64, {"batch", "seq"});
    const Value planes = graph_.input(kPlanesInput, Type::i64, {"batch", "seq"});
    mask_padding(ids);
    const Value of_bytes = embed(layout_.encoder.embedding, ids);
    const Value x = of_bytes + embed(layout_.classifier->embedding, planes);
    const Value logits = nodes_.multiply(stack(layout_.encoder, x), model_.head(layout_.head));
    graph_.output(kClassLogitsOutput,
                  logits + nodes_.table(model_.vector(layout_.classifier->bias)),
                  {"batch", "seq", config_.num_classes});
  }

  void decoder(bool has_cache) {
    is_causal_ = true;
    Value ids = graph_.input(kIdsInput, Type::i64, {"batch", "seq"});
    source_ = graph_.input(kSourceInput, Type::f32, {"batch", "source_seq", config_.d_model});
    const std::size_t cached = has_cache ? 2 * layout_.decoder.layers.size() : 0;
    for (std::size_t i = 0; i < cached; ++i) pasts_.push_back(past(cache_name("past", i), ids));
    source_mask_ = mask_where(zero_rows(source_));
    const Value count = length(ids, 1);
    const Value positions = place(cached > 0 ? length(pasts_[0], 2) : integer(ids, 0), count);
    if (config_.start_token != kPadToken) {  // Runtimes always start from 0.
      ids = op("Where",
               {op("Equal", {positions, integer(ids, 0)}), integer(ids, config_.start_token), ids});
    }

    const Value hidden =
        stack(layout_.decoder, embed(layout_.decoder.embedding, ids), config_.output_scale());
    graph_.output(kLogitsOutput, nodes_.multiply(hidden, model_.head(layout_.head)),
                  {"batch", "seq", config_.vocab_size});
    for (std::size_t i = 0; i < cached; ++i) {
      graph_.output(cache_name("present", i), presents_[i],
                    {"batch", config_.num_heads, "total_seq", config_.d_kv});
    }
  }

 private:
  [[nodiscard]] Value after_prefix(const Value& ids) const {
    if (config_.prefix_ids.empty()) return ids;
    const Value prefix = integers(ids, {config_.prefix_ids.begin(), config_.prefix_ids.end()});
    const Value each_row = concat({unsqueeze(length(ids, 0), {0}), integers(ids, {1})}, 0);
    return concat({op("Expand", {prefix, each_row}), ids}, 1);
  }

  Value past(const std::string& name, const Value& ids) {  // [batch, heads, past_seq, d_kv]
    if (!any_past_shape_)
      return graph_.input(name, Type::f32, {"batch", config_.num_heads, "past_seq", config_.d_kv});
    const Value given =
        graph_.input(name, Type::f32, {"batch", "past_heads", "past_seq", "past_d_kv"});
    if (pasts_.empty()) {
      past_shape_ = concat({unsqueeze(length(ids, 0), {0}), integers(ids, {config_.num_heads}),
                            unsqueeze(length(given, 2), {0}), integers(ids, {config_.d_kv})},
                           0);
    }
    return op("Reshape", {given, past_shape_}, {{"allowzero", 1}});
  }

  /// Readies the encoder's self-attention, and returns which ids are padding.
  Value mask_padding(const Value& ids) {
    Value is_padding =
        op("LessOrEqual", {ids, integer(ids, config_.input_eos ? kPadToken : kEndToken)});
    self_mask_ = unsqueeze(mask_where(is_padding), {1, 2});
    const Value count = length(ids, 1);
    place(integer(ids, 0), count);
    return is_padding;
  }

  Value embed(const TensorSpec& table, const Value& ids) {
    return gather(nodes_.table(model_.embedding(table)), ids);
  }

  Value linear(const Value& x, const TensorSpec& spec) {
    return nodes_.multiply(x, model_.linear(spec));
  }

  /// On [batch, seq, d_model], with its final norm times `factor`.
  Value stack(const StackLayout& stack, Value x, float factor = 1) {
    Value bias;
    for (const LayerLayout& layer : stack.layers) {
      if (layer.position_bias) bias = position_bias(*layer.position_bias);
      x = x + self_attention(layer.self, x, bias);
      if (layer.cross) x = x + cross_attention(*layer.cross, x);
      x = x + feed_forward(layer.feed_forward, x);
    }
    return rms_norm(x, stack.final_norm, factor);
  }

  Value rms_norm(const Value& x, const TensorSpec& weight, float factor = 1) {
    const Value normed = x / op("Sqrt", {reduce("ReduceMean", pow(x, 2)) + config_.epsilon});
    return normed * nodes_.table(model_.vector(weight, factor));
  }

  Value feed_forward(const FeedForwardLayout& layer, const Value& x) {
    const Value h = rms_norm(x, layer.norm);
    Value inner =
        activate(config_.activation, nodes_.multiply(h, model_.feed_forward(layer.activated)));
    if (layer.up) inner = inner * nodes_.multiply(h, model_.feed_forward(*layer.up));
    return nodes_.multiply(inner, model_.feed_forward(layer.down));
  }

  Value self_attention(const AttentionLayout& layer, const Value& x, const Value& bias) {
    const Value stacked = nodes_.multiply(rms_norm(x, layer.norm), model_.qkv(layer));
    const std::vector<Value> qkv = split(split_heads(stacked), 3, config_.num_heads, 1);
    const Value k = after_past(qkv[1]);
    const Value v = after_past(qkv[2]);
    return join_heads(attend(qkv[0], k, v, bias), layer.o);
  }

  Value cross_attention(const AttentionLayout& layer, const Value& x) {
    const Value q = split_heads(linear(rms_norm(x, layer.norm), layer.q));
    if (!pasts_.empty()) return join_heads(attend_folded(layer, q), layer.o);
    // With a whole prefix of queries, projecting the source once is the cheaper way.
    const Value k = split_heads(linear(source_, layer.k));
    const Value v = split_heads(linear(source_, layer.v));
    return join_heads(attend(q, k, v, unsqueeze(source_mask_, {1})), layer.o);
  }

  /// q, k, v and the result are [batch, heads, seq, d_kv].
  static Value attend(const Value& q, const Value& k, const Value& v, const Value& bias) {
    return matmul(softmax(matmul(q, transpose(k, {0, 1, 3, 2})) + bias), v);
  }

  /// softmax((q Wk) E^T) E Wv^T, so that a step never projects the source E. Heads share the row
  /// axis, so E is read once for all of them.
  Value attend_folded(const AttentionLayout& layer, const Value& q) {
    const Value queries =
        reshape(nodes_.multiply(q, model_.expand_heads(layer.k)), {0, -1, config_.d_model});
    // With E on the left it is not repacked, and padding does not change the order of any sum.
    const Value scores = transpose(matmul(source_, transpose(queries, {0, 2, 1})), {0, 2, 1});
    const Value context = matmul(softmax(scores + source_mask_), source_);
    return nodes_.multiply(reshape(context, {0, config_.num_heads, -1, config_.d_model}),
                           model_.project_heads(layer.v));
  }

  /// [batch, seq, heads * d_kv] to [batch, heads, seq, d_kv].
  [[nodiscard]] Value split_heads(const Value& x) const {
    return transpose(reshape(x, {0, 0, -1, config_.d_kv}), {0, 2, 1, 3});
  }

  Value join_heads(const Value& x, const TensorSpec& projection) {
    return linear(reshape(transpose(x, {0, 2, 1, 3}), {0, 0, config_.d_inner()}), projection);
  }

  Value after_past(const Value& fresh) {
    if (pasts_.empty()) return fresh;
    return presents_.emplace_back(concat({pasts_[presents_.size()], fresh}, 2));
  }

  /// Sets the distances between `count` new tokens and all tokens, and returns their positions.
  Value place(const Value& past, const Value& count) {
    const Value total = past + count;
    const Value queries = range(past, total);
    const Value keys = range(integer(past, 0), total);
    const Value ahead = keys - unsqueeze(queries, {1});
    const Value clipped = clip(ahead, -config_.max_distance, farthest_ahead(config_, is_causal_));
    distances_ = clipped + integer(past, config_.max_distance);
    return queries;
  }

  Value position_bias(const TensorSpec& spec) {  // [heads, seq, total_seq], with the masks
    const Value table = nodes_.table(model_.position_bias(spec, is_causal_));
    const Value bias = gather(table, distances_, 1);
    return is_causal_ ? bias : bias + self_mask_;
  }

  /// [batch, 1, source_seq]. It tests only the few neighbouring columns that are least likely to
  /// be zero in a real row.
  [[nodiscard]] Value zero_rows(const Value& source) const {
    const std::int64_t width = std::min<std::int64_t>(8, config_.d_model);
    const std::vector<float>& gains = model_.survey()[layout_.encoder.final_norm].column_norms;
    const std::vector<float>& embedded = model_.survey()[layout_.encoder.embedding].column_norms;
    const auto weight_from = [&](std::int64_t start) {
      return std::inner_product(gains.begin() + start, gains.begin() + start + width,
                                embedded.begin() + start, 0.0);
    };
    const std::int64_t first = std::ranges::max(
        std::views::iota(std::int64_t{0}, config_.d_model - width + 1), {}, weight_from);
    // These are weights because equal constants are shared, and the graph's size must not depend on
    // the weights' values.
    const std::vector<Value> bounds = graph_.weights(
        {{{"padding_test.start", Type::i64, {1}}, {"padding_test.end", Type::i64, {1}}},
         [=] { return std::vector{Blob(Ints{first, first + width})}; }});
    const Value tested = op("Slice", {source, bounds[0], bounds[1], integers(source, {2})});
    return op("Equal", {reshape(reduce("ReduceL1", tested), {0, 1, -1}), scalar(source, 0)});
  }

  Graph& graph_;
  bool any_past_shape_;
  bool is_causal_ = false;
  QuantizedModel& model_;
  const Config& config_;
  const Layout& layout_;
  WeightNodes nodes_;
  Value distances_;    // [seq, total_seq], as columns of a position table
  Value self_mask_;    // [batch, 1, 1, seq]
  Value source_;       // [batch, source_seq, d_model]
  Value source_mask_;  // [batch, 1, source_seq]
  Value past_shape_;
  std::vector<Value> pasts_, presents_;
};

}  // namespace

Graph build_graph(std::string_view member, QuantizedModel& model, bool any_past_shape) {
  Graph graph;
  graph.name = member.substr(0, member.find('.'));
  OrderedJson config = to_json(model.weights().config());
  config["precision"] = to_string(model.precision());
  config["any_past_shape"] = any_past_shape;
  graph.metadata = {{kWeightsKey, model.survey().digest},
                    {kPaddingKey, kPaddingValue},
                    {kConfigKey, dump_json(config)},
                    {kLayoutKey, std::to_string(kLayoutRevision)}};
  T5 t5(graph, model, any_past_shape);
  if (member == kEncoderMember) {
    t5.encoder();
  } else if (member == kPlaneMember) {
    t5.classifier();
  } else {
    t5.decoder(member == kKvDecoderMember);
  }
  return graph;
}

}  // namespace imf::graph
