// Some exporters multiply every model's logits by d_model^-0.5, which is right only for a head that
// is tied to the embedding. Greedy decoding hides the error, but beam search and scores do not.
#pragma once

#include <optional>
#include <string>

namespace imf {

/// The factor that turns a traced decoder's logits into the checkpoint's. Empty if the graph does
/// not show it. `graph` is the whole ONNX file.
std::optional<float> logit_correction(const std::string& graph);

}  // namespace imf
