#include "package/unpacked_graph.hpp"

#include <onnx/onnx_pb.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "package/large_initializers.hpp"
#include "package/unrounded_graph.hpp"
#include "system/scratch.hpp"

namespace imf {
namespace {

/// Calls `visit` with a zero of the C++ type, if weights can have this one.
template <typename Visit>
void with_element(ElementType type, const Visit& visit) {
  if (type == ElementType::f32) visit(float{});
  if (type == ElementType::f16) visit(_Float16{});
  if (type == ElementType::i8) visit(std::int8_t{});
  if (type == ElementType::u8) visit(std::uint8_t{});
}

/// 0 if weights cannot have this type.
std::size_t element_size(ElementType type) {
  std::size_t size = 0;
  with_element(type, [&](auto zero) { size = sizeof(zero); });
  return size;
}

void convert_to_floats(ElementType type, const char* bytes, std::span<float> out) {
  with_element(type, [&](auto element) {
    for (std::size_t i = 0; i < out.size(); ++i) {
      std::memcpy(&element, bytes + i * sizeof(element), sizeof(element));
      out[i] = static_cast<float>(element);
    }
  });
}

bool has_value_for_each_place(ElementType type, const std::vector<std::int64_t>& shape,
                              std::size_t bytes) {
  // A product of a file's dimensions may overflow an integer.
  auto needed = static_cast<double>(element_size(type));
  for (const std::int64_t size : shape) needed *= size > 0 ? static_cast<double>(size) : NAN;
  return bytes > 0 && needed == static_cast<double>(bytes);
}

/// Returns the offset.
std::uint64_t spill(const Initializer& tensor, UnpackedGraph& graph) {
  const std::string scratch =
      fmt::format("a scratch file in {} ($TMPDIR)", temporary_folder().string());
  if (graph.file.get() < 0) graph.file = scratch_file();
  std::vector<std::byte> piece(std::min<std::size_t>(tensor.bytes, 1 << 18));
  for (std::size_t done = 0; done < tensor.bytes; done += piece.size()) {
    piece.resize(std::min(tensor.bytes - done, piece.size()));
    tensor.read(piece);
    graph.file.write_at(graph.file_size + done, bytes_of(piece), scratch);
  }
  return std::exchange(graph.file_size, graph.file_size + tensor.bytes);
}

/// Returns the ONNX file without its large tensors.
std::string locate_large_tensors(const Package& package, const ZipEntry& entry, Meter& meter,
                                 UnpackedGraph& graph) {
  const InputFile& zip = package.zip().file();
  const std::optional<std::uint64_t> start = package.zip().stored_offset(entry);
  if (start) {
    graph.file = zip.descriptor().duplicate(graph.name);
    graph.file_size = zip.size();
  }
  return stream_large_initializers(package, entry, meter, [&](const Initializer& tensor) {
    if (!has_value_for_each_place(tensor.type, tensor.shape, tensor.bytes)) {
      refuse(graph.name,
             "holds {}, which is no whole tensor in fp32, fp16 or int8; name another zip of the "
             "model, or its checkpoint",
             excerpt(tensor.name));
    }
    graph.tensors[tensor.name] = {.type = tensor.type,
                                  .shape = tensor.shape,
                                  .offset = start ? *start + tensor.offset : spill(tensor, graph),
                                  .bytes = tensor.bytes};
  });
}

/// ONNX Runtime's quantizer writes scales and zero points as lists of numbers, not as bytes.
std::string stored_bytes(const onnx::TensorProto& tensor, ElementType type) {
  std::string bytes = tensor.raw_data();
  bytes += bytes_of(std::span(tensor.float_data().data(), tensor.float_data_size()));
  for (const std::int32_t& value : tensor.int32_data())
    bytes += bytes_of(std::span(&value, 1)).substr(0, element_size(type));
  return bytes;
}

void note_small_tensor(const std::string& name, const onnx::TensorProto& tensor,
                       UnpackedGraph& graph) {
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    refuse(graph.name,
           "keeps {} in a file of its own, which no runtime reads; export the checkpoint",
           excerpt(name));
  }
  const auto type = static_cast<ElementType>(std::clamp(tensor.data_type(), 0, UINT8_MAX));
  const std::string bytes = stored_bytes(tensor, type);
  if (std::int64_t value = 0;
      tensor.data_type() == onnx::TensorProto::INT64 && bytes.size() == sizeof(value)) {
    std::memcpy(&value, bytes.data(), sizeof(value));
    graph.integers[name] = static_cast<double>(value);
  }
  UnpackedTensor small{.type = type, .shape = {tensor.dims().begin(), tensor.dims().end()}};
  if (!has_value_for_each_place(type, small.shape, bytes.size())) return;
  small.small_values.resize(bytes.size() / element_size(type));
  convert_to_floats(type, bytes.data(), small.small_values);
  graph.tensors.emplace(name, std::move(small));
}

GraphNode outline_of(const onnx::NodeProto& node) {
  GraphNode outline{.name = node.name(),
                    .op = node.op_type(),
                    .inputs = {node.input().begin(), node.input().end()},
                    .outputs = {node.output().begin(), node.output().end()}};
  for (const onnx::AttributeProto& attribute : node.attribute()) {
    if (attribute.name() == "axis") outline.axis = attribute.i();
  }
  return outline;
}

void declare_inputs(const UnpackedGraph& graph, onnx::GraphProto& proto) {
  std::set<std::string> listed;
  for (const onnx::ValueInfoProto& port : proto.input()) listed.insert(port.name());
  for (const auto& [name, tensor] : graph.tensors) {
    if (!tensor.small_values.empty() || listed.contains(name)) continue;
    onnx::ValueInfoProto& port = *proto.add_input();
    port.set_name(name);
    auto& type = *port.mutable_type()->mutable_tensor_type();
    type.set_elem_type(static_cast<int>(tensor.type));
    for (const std::int64_t size : tensor.shape)
      type.mutable_shape()->add_dim()->set_dim_value(size);
  }
}

void unpack(const Package& package, const ZipEntry& entry, Meter& meter, UnpackedGraph& graph) {
  graph.name = package.zip().name() + ": " + entry.name;
  onnx::ModelProto model;
  if (!model.ParseFromString(locate_large_tensors(package, entry, meter, graph)))
    refuse(graph.name, "is not an ONNX graph; export the model again");
  for (const auto& property : model.metadata_props())
    graph.record.add(property.key(), property.value());
  for (const onnx::TensorProto& tensor : model.graph().initializer())
    note_small_tensor(tensor.name(), tensor, graph);
  for (const onnx::NodeProto& node : model.graph().node()) {
    if (node.output_size() == 0) continue;
    if (node.op_type().starts_with("Constant") && node.attribute_size() == 1) {
      note_small_tensor(node.output(0), node.attribute(0).t(), graph);
    } else if (node.input_size() > 0) {
      graph.nodes.push_back(outline_of(node));
    }
  }
  declare_inputs(graph, *model.mutable_graph());
  if (graph.precision() != Precision::fp32) remove_rounding(*model.mutable_graph());
  graph.onnx = model.SerializeAsString();
}

}  // namespace

Precision UnpackedGraph::precision() const {
  Precision coarsest = Precision::fp32;
  for (const auto& [tensor_name, tensor] : tensors) {
    if (tensor.type == ElementType::f16) coarsest = std::max(coarsest, Precision::fp16);
    if (tensor.has_integers() && tensor.shape.size() == 2) coarsest = Precision::int8;
  }
  const bool has_int4 = std::ranges::count(nodes, kInt4Operator, &GraphNode::op) > 0;
  return has_int4 ? Precision::int4 : coarsest;
}

void UnpackedGraph::read(const UnpackedTensor& tensor, std::size_t first,
                         std::span<float> out) const {
  if (!tensor.small_values.empty()) {
    std::ranges::copy(std::span(tensor.small_values).subspan(first, out.size()), out.begin());
    return;
  }
  const std::size_t size = element_size(tensor.type), offset = tensor.offset + first * size;
  if (tensor.type == ElementType::f32) return file.read_at(offset, writable_bytes_of(out), name);
  std::vector<char> bytes(out.size() * size);
  file.read_at(offset, bytes, name);
  convert_to_floats(tensor.type, bytes.data(), out);
}

std::vector<UnpackedGraph> unpack_graphs(const Package& package, int threads,
                                         const Progress& progress) {
  std::vector<ZipEntry> entries;
  for (const GraphContract& graph : package.metadata().kind->graphs) {
    if (!graph.has_cache || package.runs_kv()) entries.push_back(*package.member(graph.member));
  }
  Meter meter(progress, "unpacking the graphs", total_size(entries));
  std::vector<UnpackedGraph> graphs(entries.size());
  parallel_for(entries.size(), threads, meter,
               [&](std::size_t i) { unpack(package, entries[i], meter, graphs[i]); });
  return graphs;
}

}  // namespace imf
