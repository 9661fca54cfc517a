// Any tensors through our streaming serializer: protobuf must read back exactly those.
#include <onnx/onnx_pb.h>

#include <array>
#include <cstdlib>

#include "graph/serialize.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace imf;
  using namespace imf::graph;
  const auto take = [&]() -> int { return size == 0 ? 0 : (--size, *data++); };
  constexpr std::array kTypes{Type::f32, Type::u8, Type::i8, Type::i64, Type::f16};
  Graph graph;
  graph.metadata["key"] = std::string(take() * take(), 'v');
  std::vector<std::pair<GraphWeight, std::string>> expected;
  while (size > 0 && expected.size() < 20) {
    WeightGroup group;
    std::vector<std::vector<char>> blobs;
    for (int tensors = 1 + take() % 3; tensors > 0; --tensors) {
      GraphWeight header{std::string(take(), 'n'), kTypes.at(take() % kTypes.size()),
                         Ints(take() % 3)};
      for (std::int64_t& length : header.shape) length = 1 + take();
      const std::string bytes(header.bytes(), static_cast<char>(take()));
      if (blobs.empty() || take() % 2 == 0) blobs.emplace_back();  // Tensors may share a blob.
      blobs.back().insert(blobs.back().end(), bytes.begin(), bytes.end());
      group.tensors.push_back(header);
      expected.emplace_back(header, bytes);
    }
    group.produce = [blobs] { return std::vector<Blob>(blobs.begin(), blobs.end()); };
    graph.weights(std::move(group));
  }

  GraphStream stream(graph);
  std::string file;
  for (std::string_view piece; !(piece = stream.next()).empty();) file += piece;
  onnx::ModelProto model;
  if (file.size() != stream.size() || !model.ParseFromString(file) ||
      model.metadata_props(0).value() != graph.metadata["key"] ||
      model.graph().initializer_size() != std::ssize(expected))
    std::abort();
  for (int i = 0; const auto& [header, bytes] : expected) {
    const onnx::TensorProto& tensor = model.graph().initializer(i++);
    if (tensor.name() != header.name || tensor.data_type() != static_cast<int>(header.type) ||
        Ints(tensor.dims().begin(), tensor.dims().end()) != header.shape ||
        tensor.raw_data() != bytes)
      std::abort();
  }
  return 0;
}
