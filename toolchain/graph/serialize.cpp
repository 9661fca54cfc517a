#include "graph/serialize.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <onnx/checker.h>

#include <algorithm>
#include <array>

#include "archive/names.hpp"
#include "base/errors.hpp"

namespace imf::graph {
namespace {

void describe(const GraphWeight& header, onnx::TensorProto& tensor) {
  tensor.set_name(header.name);
  tensor.set_data_type(static_cast<int>(header.type));
  tensor.mutable_dims()->Add(header.shape.begin(), header.shape.end());
}

void describe(const Graph::Port& port, onnx::ValueInfoProto& info) {
  info.set_name(port.name);
  auto& tensor = *info.mutable_type()->mutable_tensor_type();
  tensor.set_elem_type(static_cast<int>(port.type));
  auto& shape = *tensor.mutable_shape();
  for (const Dimension& dimension : port.shape) {
    if (const auto* size = std::get_if<std::int64_t>(&dimension)) {
      shape.add_dim()->set_dim_value(*size);
    } else {
      shape.add_dim()->set_dim_param(std::get<std::string>(dimension));
    }
  }
}

void describe(const Attributes& attributes, onnx::NodeProto& node) {
  for (const auto& [name, value] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    if (const auto* list = std::get_if<Ints>(&value)) {
      attribute.set_type(onnx::AttributeProto::INTS);
      attribute.mutable_ints()->Add(list->begin(), list->end());
    } else {
      attribute.set_type(onnx::AttributeProto::INT);
      attribute.set_i(std::get<std::int64_t>(value));
    }
  }
}

/// Everything in the graph but its weights.
onnx::GraphProto structure(const Graph& graph) {
  onnx::GraphProto proto;
  proto.set_name(graph.name);
  const auto public_name = [&](const std::string& value) -> const std::string& {
    const auto output = std::ranges::find(graph.outputs, value, &Graph::Port::value);
    return output == graph.outputs.end() ? value : output->name;
  };
  for (const Graph::Node& source : graph.nodes) {
    onnx::NodeProto& node = *proto.add_node();
    node.set_op_type(source.op);
    if (!source.domain.empty()) node.set_domain(source.domain);
    for (const std::string& input : source.inputs) node.add_input(public_name(input));
    for (const std::string& output : source.outputs) node.add_output(public_name(output));
    describe(source.attributes, node);
  }
  for (const Graph::Constant& constant : graph.constants) {
    onnx::TensorProto& tensor = *proto.add_initializer();
    describe(constant.header, tensor);
    tensor.set_raw_data(constant.bytes);
  }
  for (const Graph::Port& port : graph.inputs) describe(port, *proto.add_input());
  for (const Graph::Port& port : graph.outputs) describe(port, *proto.add_output());
  return proto;
}

/// Everything in the model but its graph.
onnx::ModelProto envelope(const Graph& graph) {
  onnx::ModelProto model;
  model.set_ir_version(kIrVersion);
  model.set_producer_name("imf");
  model.set_producer_version(version());
  model.add_opset_import()->set_version(kOpset);
  if (std::ranges::any_of(graph.nodes, [](const auto& node) { return !node.domain.empty(); })) {
    onnx::OperatorSetIdProto& opset = *model.add_opset_import();
    opset.set_domain(kInt4Domain);
    opset.set_version(1);
  }
  for (const auto& [key, value] : graph.metadata) {
    onnx::StringStringEntryProto& entry = *model.add_metadata_props();
    entry.set_key(key);
    entry.set_value(value);
  }
  return model;
}

/// The tag and length that precede a field of `length` bytes.
std::string field_prefix(std::uint32_t field, std::uint64_t length) {
  using google::protobuf::io::CodedOutputStream;
  constexpr std::uint32_t kLengthDelimited = 2;
  std::array<std::uint8_t, 16> bytes{};
  std::uint8_t* end =
      CodedOutputStream::WriteTagToArray(field << 3U | kLengthDelimited, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

/// All of an initializer but its raw data, which follows.
std::string initializer_prefix(const GraphWeight& header) {
  onnx::TensorProto tensor;
  describe(header, tensor);
  const std::string fields = tensor.SerializeAsString() +
                             field_prefix(onnx::TensorProto::kRawDataFieldNumber, header.bytes());
  return field_prefix(onnx::GraphProto::kInitializerFieldNumber, fields.size() + header.bytes()) +
         fields;
}

Blob blob_of(const std::string& bytes) { return Blob(std::vector(bytes.begin(), bytes.end())); }

}  // namespace

// The graph is the file's last field, so readers find the metadata without passing the weights.
GraphStream::GraphStream(Graph graph) : graph_(std::move(graph)) {
  std::uint64_t weight_bytes = 0;
  for (const WeightGroup& group : graph_.weight_groups) {
    for (const GraphWeight& tensor : group.tensors) {
      weight_bytes += initializer_prefix(tensor).size() + tensor.bytes();
    }
  }
  const std::string body = structure(graph_).SerializeAsString();
  const std::string head =
      envelope(graph_).SerializeAsString() +
      field_prefix(onnx::ModelProto::kGraphFieldNumber, body.size() + weight_bytes) + body;
  size_ = head.size() + weight_bytes;
  queue_.push_back(blob_of(head));
}

void GraphStream::check() const {
  onnx::ModelProto model = envelope(graph_);
  *model.mutable_graph() = structure(graph_);
  for (const WeightGroup& group : graph_.weight_groups) {
    for (const GraphWeight& tensor : group.tensors) {
      describe(
          Graph::Port{tensor.name, {}, tensor.type, {tensor.shape.begin(), tensor.shape.end()}},
          *model.mutable_graph()->add_input());
    }
  }
  try {
    onnx::checker::check_model(model, /*full_check=*/true);
  } catch (const std::runtime_error& error) {
    throw Error(fmt::format("ONNX's checker rejects the {} graph, which is a bug in imf: {}",
                            graph_.name, error.what()));
  }
}

void GraphStream::queue_group(const WeightGroup& group) {
  std::vector<Blob> blobs = group.produce();
  auto blob = blobs.begin();
  for (const GraphWeight& tensor : group.tensors) {
    if (blob == blobs.end() || blob->bytes.size() < tensor.bytes()) {
      throw Error(fmt::format("{} came out too short, which is a bug in imf", tensor.name));
    }
    queue_.push_back(blob_of(initializer_prefix(tensor)));
    queue_.emplace_back(*blob).bytes = blob->bytes.substr(0, tensor.bytes());
    blob->bytes.remove_prefix(tensor.bytes());
    if (blob->bytes.empty()) ++blob;
  }
}

std::string_view GraphStream::next() {
  current_ = {};
  if (queue_.empty() && next_group_ < graph_.weight_groups.size()) {
    queue_group(graph_.weight_groups[next_group_++]);
  }
  if (queue_.empty()) return {};
  current_ = std::move(queue_.front());
  queue_.pop_front();
  return current_.bytes;
}

}  // namespace imf::graph
