#include "package/onnx_member.hpp"

#include <onnx/checker.h>

#include <set>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "package/kind_rules.hpp"
#include "package/member_input.hpp"
#include "package/precision_census.hpp"
#include "system/digest.hpp"

namespace imf {
namespace {

using onnx::TensorProto;
using Ports = std::vector<const onnx::ValueInfoProto*>;

constexpr int kNewestPortableIr = 8;  // What ONNX Runtime 1.12 reads.

bool is_default_domain(const std::string& domain) { return domain.empty() || domain == "ai.onnx"; }

class GraphChecker {
 public:
  GraphChecker(const std::string& member, const Metadata& metadata, GraphReview& review)
      : member_(member), metadata_(metadata), review_(review) {}

  void check(const onnx::ModelProto& model) {
    check_versions(model);
    check_signature(model.graph());
    scan(model.graph());
    review_.precision = census_.precision();
    if (!foreign_operators_.empty()) {
      fault(
          "uses operators outside the default domain ({}); export it without optimizing for one "
          "runtime",
          excerpt(fmt::to_string(fmt::join(foreign_operators_, ", "))));
    }
    if (!external_tensor_.empty()) {
      // ONNX's checker would go looking for that file.
      return fault("keeps {} as external data, which runtimes cannot load from memory; embed it",
                   excerpt(external_tensor_));
    }
    try {
      onnx::checker::check_model(model);
    } catch (const std::runtime_error& error) {
      fault("is rejected by ONNX's checker: {}", excerpt(error.what()));
    }
  }

  template <typename... Args>
  void fault(fmt::format_string<Args...> format, Args&&... args) {
    review_.faults.push_back(excerpt(member_) + " " +
                             fmt::format(format, std::forward<Args>(args)...));
  }

 private:
  void check_versions(const onnx::ModelProto& model) {
    if (model.ir_version() > kNewestPortableIr) {
      fault("has IR version {}, too new for ONNX Runtime 1.12; save it with {}", model.ir_version(),
            kIrVersion);
    }
    for (const auto& opset : model.opset_import()) {
      const std::optional<double> declared = metadata_.opset.value();
      if (is_default_domain(opset.domain()) && declared && declared != opset.version()) {
        fault("has opset {}, but metadata.yaml says {}; make them agree", opset.version(),
              *declared);
      } else if (is_default_domain(opset.domain()) && !declared &&
                 opset.version() > rules_of(*metadata_.kind).newest_opset) {
        fault("has opset {}, but runtimes read at most {}; export it again", opset.version(),
              rules_of(*metadata_.kind).newest_opset);
      }
    }
  }

  void scan(const TensorProto& tensor) {
    census_.add(tensor);
    if (tensor.data_location() == TensorProto::EXTERNAL || tensor.external_data_size() > 0) {
      external_tensor_ = "the tensor '" + tensor.name() + "'";
    }
  }

  void scan(const onnx::SparseTensorProto& tensor) {
    scan(tensor.values());
    scan(tensor.indices());
  }

  // Protobuf's own limit on nesting bounds this recursion.
  void scan(const onnx::GraphProto& graph) {
    for (const auto& tensor : graph.initializer()) scan(tensor);
    for (const auto& tensor : graph.sparse_initializer()) scan(tensor);
    for (const onnx::NodeProto& node : graph.node()) {
      census_.add(node);
      const bool is_int4 = metadata_.precision == Precision::int4 && node.domain() == kInt4Domain &&
                           node.op_type() == kInt4Operator;
      if (!is_default_domain(node.domain()) && !is_int4) {
        foreign_operators_.insert(node.domain() + "." + node.op_type());
      }
      for (const onnx::AttributeProto& attribute : node.attribute()) {
        scan(attribute.t());
        scan(attribute.sparse_tensor());
        scan(attribute.g());
        for (const auto& tensor : attribute.tensors()) scan(tensor);
        for (const auto& subgraph : attribute.graphs()) scan(subgraph);
      }
    }
  }

  void check_port(const onnx::ValueInfoProto& port) {
    const std::string name = excerpt(port.name());
    const auto& tensor = port.type().tensor_type();
    const bool is_ids = name == kIdsInput || name == kPlanesInput;
    const bool is_past = name.starts_with("past_");
    if (tensor.elem_type() == TensorProto::FLOAT16) {
      fault("has the fp16 input or output {}; runtimes feed fp32, so cast inside the graph", name);
    } else if (tensor.elem_type() != (is_ids ? TensorProto::INT64 : TensorProto::FLOAT)) {
      fault("declares {} with the wrong type; it must be {}", name, is_ids ? "int64" : "fp32");
    }
    const int rank = is_ids ? 2 : is_past || name.starts_with("present_") ? 4 : 3;
    const auto& shape = tensor.shape();
    if (shape.dim_size() != rank && (tensor.has_shape() || is_past)) {
      fault("declares {} with {} axes; it must have {}", name, shape.dim_size(), rank);
    } else if (is_past && !review_.record.any_past_shape &&
               (shape.dim(1).dim_value() <= 0 || shape.dim(3).dim_value() <= 0)) {
      fault("does not declare the heads and d_kv of {} as numbers; runtimes need them", name);
    } else if (name == kClassLogitsOutput && tensor.has_shape()) {
      review_.class_count = shape.dim(2).dim_value();
    }
  }

  void check_ports(const char* side, const Ports& ports, const std::vector<std::string>& expected) {
    std::vector<std::string> names;
    for (const onnx::ValueInfoProto* port : ports) {
      names.push_back(port->name());
      if (std::ranges::count(expected, port->name()) > 0) check_port(*port);
    }
    if (names != expected) {
      fault("has the {} [{}]; they must be [{}]", side,
            excerpt(fmt::to_string(fmt::join(names, ", "))),
            excerpt(fmt::to_string(fmt::join(expected, ", "))));
    }
  }

  void check_signature(const onnx::GraphProto& graph) {
    const GraphContract* contract = metadata_.kind->graph(member_);
    if (contract == nullptr) return;
    std::set<std::string_view> initializers;
    for (const auto& tensor : graph.initializer()) initializers.insert(tensor.name());
    Ports inputs;
    Ports outputs;
    for (const auto& port : graph.input()) {
      if (!initializers.contains(port.name())) inputs.push_back(&port);
    }
    for (const auto& port : graph.output()) outputs.push_back(&port);

    GraphContract expected = *contract;
    const std::size_t layers =
        expected.has_cache ? std::max<std::size_t>(inputs.size() / 2, 2) - 1 : 0;
    for (std::size_t i = 0; i < 2 * layers; ++i) {
      expected.inputs.push_back(cache_name("past", i));
      expected.outputs.push_back(cache_name("present", i));
    }
    check_ports("inputs", inputs, expected.inputs);
    check_ports("outputs", outputs, expected.outputs);
  }

  const std::string& member_;
  const Metadata& metadata_;
  GraphReview& review_;
  std::set<std::string> foreign_operators_;
  std::string external_tensor_;
  PrecisionCensus census_;
};

}  // namespace

GraphReview review_graph(const ZipReader& zip, const ZipEntry& entry, const Metadata& metadata,
                         Meter& meter) {
  check_graph_size(zip.name(), entry);
  Digest digest;
  MemberInput input(zip.open(entry), [&](std::string_view piece) {
    digest.update(piece);
    meter.advance(piece.size());
  });
  google::protobuf::io::CopyingInputStreamAdaptor stream(&input, 1 << 18);
  onnx::ModelProto model;
  const bool is_onnx = model.ParseFromZeroCopyStream(&stream) && model.has_graph();
  input.finish();

  GraphReview review;
  review.sha256 = digest.hex();
  for (const auto& property : model.metadata_props())
    review.record.add(property.key(), property.value());
  GraphChecker checker(entry.name, metadata, review);
  if (is_onnx) {
    checker.check(model);
  } else {
    checker.fault("is not an ONNX model; export it again");
  }
  return review;
}

}  // namespace imf
