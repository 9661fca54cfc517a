#include <gtest/gtest.h>

#include "archive/names.hpp"
#include "graph/t5.hpp"
#include "source/open.hpp"
#include "system/digest.hpp"

namespace imf {
namespace {

// GCC on x86 evaluates a call's arguments from the right. Clang, and GCC on Arm, start at the left.
TEST(GraphOrder, EveryCompilerNumbersTheNodesAndConstantsAlike) {
  const auto weights =
      open_weights({.location = IMF_EXAMPLE "/checkpoint", .start_token = 2, .prefix = "a"}, 1, {});
  const Survey survey = blank_survey(weights->layout());
  Digest digest;
  for (const Precision precision : {Precision::fp16, Precision::int8, Precision::int4}) {
    QuantizedModel model(*weights, survey, precision);
    for (const char* member : {kEncoderMember, kPlainDecoderMember, kKvDecoderMember}) {
      const graph::Graph graph = graph::build_graph(member, model, /*any_past_shape=*/true);
      for (const graph::Graph::Node& node : graph.nodes) {
        digest.add_field(node.op);
        for (const std::string& input : node.inputs) digest.add_field(input);
      }
      for (const graph::Graph::Constant& constant : graph.constants)
        digest.add_field(constant.bytes);
    }
  }
  EXPECT_EQ(digest.hex().substr(0, 16), "77e0d15201585b59");
}

}  // namespace
}  // namespace imf
