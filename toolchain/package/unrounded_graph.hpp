// Takes the rounding out of a graph's arithmetic, and leaves it in the weights.
#pragma once

namespace onnx {
class GraphProto;
}  // namespace onnx

namespace imf {

/// Makes an fp16 or int8 graph compute in fp32, ports included. Each weight, with its scale and
/// zero point, still reaches the result by the graph's own wiring, so the logits are an oracle for
/// the weights that is free of the noise of rounded activations.
void remove_rounding(onnx::GraphProto& graph);

}  // namespace imf
