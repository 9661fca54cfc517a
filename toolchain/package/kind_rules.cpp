#include "package/kind_rules.hpp"

#include "archive/names.hpp"
#include "t5/precision.hpp"

namespace imf {

const KindRules& rules_of(const ModelKind& kind) {
  static const KindRules seq2seq{.description = "A byte-level model in the IMF v1 format.",
                                 .usage = R"(    from secryst import Model
    print(Model.load("{0}").translate("your text"))

In any other ONNX Runtime program: byte `b` of the UTF-8 text is id `b + 3`, and the input ends
with id 1. Decode greedily from id 0 until id 1.
)",
                                 .newest_opset = kOpset};
  static const KindRules plane{
      .description = "A plane model: a byte-level encoder that gives each character its marks.",
      .usage = R"(    from secryst.plane import PlaneModel
    print(PlaneModel.from_zip(open("{0}", "rb").read()).translate("your text"))

In any other ONNX Runtime program: byte `b` of the UTF-8 text is id `b + 3`, with no end token.
Every plane id starts as the number of entries in `classes.json`. Run the graph `k_passes` times,
feeding back its best classes, and write each character with the commonest class of its bytes.
)",
      .needs_readme = false,
      .newest_opset = 17,
      .is_named_in_index = true,
      .gated_score = Score::der,
      .rise_limit = 0.25,
      .window = 1400};
  return *kind.pick(&seq2seq, &plane);
}

std::string KindRules::delta_name() const {
  return gated_score == Score::der ? "der_delta" : "cer_delta";
}

double KindRules::delta_limit(Precision precision) const {
  return rise_limit.value_or(traits_of(precision).cer_delta_limit);
}

}  // namespace imf
