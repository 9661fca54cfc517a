#include "package/unpacked_graph.hpp"

#include <onnx/onnx_pb.h>

#include <cmath>
#include <set>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "package/large_initializers.hpp"
#include "system/scratch.hpp"

namespace imf {
namespace {

bool has_float_for_each_place(const std::vector<std::int64_t>& shape, std::size_t bytes) {
  double needed = sizeof(float);  // A product of a file's dimensions may overflow an integer.
  for (const std::int64_t size : shape) needed *= size > 0 ? static_cast<double>(size) : NAN;
  return needed == static_cast<double>(bytes);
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

/// Returns the ONNX file without them.
std::string locate_large_tensors(const Package& package, const ZipEntry& entry, Meter& meter,
                                 UnpackedGraph& graph) {
  const InputFile& zip = package.zip().file();
  const std::optional<std::uint64_t> start = package.zip().stored_offset(entry);
  if (start) {
    graph.file = zip.descriptor().duplicate(graph.name);
    graph.file_size = zip.size();
  }
  return stream_large_initializers(package, entry, meter, [&](const Initializer& tensor) {
    if (tensor.type != ElementType::f32 || !has_float_for_each_place(tensor.shape, tensor.bytes))
      refuse(graph.name, "holds {}, which is not in fp32; name the model's fp32 zip",
             excerpt(tensor.name));
    graph.tensors[tensor.name] = {.shape = tensor.shape,
                                  .offset = start ? *start + tensor.offset : spill(tensor, graph),
                                  .bytes = tensor.bytes};
  });
}

template <typename Stored>
void note_number(const std::string& name, const std::string& raw, UnpackedGraph& graph) {
  Stored value{};
  if (raw.size() != sizeof(value)) return;
  raw.copy(reinterpret_cast<char*>(&value), sizeof(value));
  graph.numbers[name] = static_cast<double>(value);
}

void note_small_tensor(const std::string& name, const onnx::TensorProto& tensor,
                       UnpackedGraph& graph) {
  const std::string& raw = tensor.raw_data();
  const std::vector<std::int64_t> shape(tensor.dims().begin(), tensor.dims().end());
  if (tensor.data_type() == onnx::TensorProto::INT64) note_number<std::int64_t>(name, raw, graph);
  if (tensor.data_type() != onnx::TensorProto::FLOAT ||
      !has_float_for_each_place(shape, raw.size()))
    return;
  note_number<float>(name, raw, graph);
  graph.tensors.emplace(name, UnpackedTensor{.shape = shape, .small_values = raw});
}

void declare_inputs(const UnpackedGraph& graph, onnx::GraphProto& proto) {
  std::set<std::string> listed;
  for (const onnx::ValueInfoProto& port : proto.input()) listed.insert(port.name());
  for (const auto& [name, tensor] : graph.tensors) {
    if (!tensor.small_values.empty() || listed.contains(name)) continue;
    onnx::ValueInfoProto& port = *proto.add_input();
    port.set_name(name);
    auto& type = *port.mutable_type()->mutable_tensor_type();
    type.set_elem_type(onnx::TensorProto::FLOAT);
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
      graph.nodes.push_back({.name = node.name(),
                             .op = node.op_type(),
                             .inputs = {node.input().begin(), node.input().end()},
                             .outputs = {node.output().begin(), node.output().end()}});
    }
  }
  declare_inputs(graph, *model.mutable_graph());
  graph.onnx = model.SerializeAsString();
}

}  // namespace

void UnpackedGraph::read(const UnpackedTensor& tensor, std::size_t first,
                         std::span<float> out) const {
  const std::span<char> bytes = writable_bytes_of(out);
  if (tensor.small_values.empty())
    return file.read_at(tensor.offset + first * sizeof(float), bytes, name);
  tensor.small_values.copy(bytes.data(), bytes.size(), first * sizeof(float));
}

std::vector<UnpackedGraph> unpack_graphs(const Package& package, int threads,
                                         const Progress& progress) {
  const ZipReader& zip = package.zip();
  std::vector<ZipEntry> entries{*zip.find(kEncoderMember), *zip.find(kPlainDecoderMember)};
  if (package.runs_kv()) entries.push_back(*zip.find(kKvDecoderMember));
  Meter meter(progress, "unpacking the graphs", total_size(entries));
  std::vector<UnpackedGraph> graphs(entries.size());
  parallel_for(entries.size(), threads, meter,
               [&](std::size_t i) { unpack(package, entries[i], meter, graphs[i]); });
  return graphs;
}

}  // namespace imf
