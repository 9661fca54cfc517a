// The gate, scores and test vectors.
#include "results.hpp"

namespace imf::python {
namespace {

ParityOptions parity_options(const nb::kwargs& given) {
  return {.zips = get<std::vector<Path>>(given, "zips"),
          .checkpoint = get<CheckpointSource>(given, "source"),
          .reference = get<Path>(given, "reference"),
          .gate = get<GateOptions>(given, "gate"),
          .threads = get(given, "threads", 0),
          .progress = progress_of(given)};
}

nb::list gate_zips(const nb::kwargs& given) {
  ParityOptions options = parity_options(given);
  options.check_only = get(given, "check_only", false);
  return list_of(without_gil([&] { return parity(options); }), parity_result);
}

nb::list gate_share(const nb::kwargs& given) {
  const ParityOptions options = parity_options(given);
  const std::optional<Shard> shard = shard_of(given);
  if (!shard) throw UsageError("give `shard` as (i, n), for shard i of n");
  return list_of(without_gil([&] { return parity_share(options, *shard); }),
                 [](const StoredShare& share) {
                   return result_class("Share")("zip"_a = share.zip, "rows"_a = share.rows,
                                                "failures"_a = messages(share.failures),
                                                "warnings"_a = messages(share.warnings));
                 });
}

nb::object evaluation_of(const EvalResult& result) {
  const nb::dict comparisons;
  for (const auto& [score, by] : result.comparisons) {
    comparisons[to_string(score).c_str()] = result_class("Comparison")(
        "delta"_a = by.delta, "ci95"_a = nb::make_tuple(by.ci95_low, by.ci95_high),
        "p_leq0"_a = by.p_leq0, "n"_a = by.n);
  }
  return result_class("Evaluation")(
      "name"_a = text(result.name), "samples"_a = result.samples,
      "scores"_a = scores_result(result.scores), "baseline"_a = text_or_none(result.baseline),
      "comparisons"_a = comparisons, "capped_rows"_a = result.capped_rows,
      "failures"_a = messages(result.failures), "warnings"_a = messages(result.warnings),
      "method"_a = text_or_none(result.method), "n_best"_a = result.n_best,
      "top_k_accuracy"_a = result.top_k_accuracy);
}

nb::list score_models(const nb::kwargs& given) {
  const EvalOptions options{.models = models_of(given),
                            .predictions = get<DataFile>(given, "predictions"),
                            .test_data = get<DataFile>(given, "test_data"),
                            .limit = get<std::size_t>(given, "limit"),
                            .scoring = get<ScoreOptions>(given, "scoring"),
                            .load = get<ModelOptions>(given, "load"),
                            .translate = get<TranslateOptions>(given, "decoding"),
                            .report = get<Path>(given, "report"),
                            .progress = progress_of(given),
                            .invocation = invocation_of(given)};
  return list_of(without_gil([&] { return evaluate(options); }), evaluation_of);
}

nb::object make_golden(const nb::kwargs& given) {
  const GoldenOptions options{.zip = need<Path>(given, "zip"),
                              .inputs = get<DataFile>(given, "inputs"),
                              .out = out_of(given),
                              .max_len = max_len_of(given, GoldenOptions().max_len),
                              .loop_guard = get(given, "loop_guard", false),
                              .threads = get(given, "threads", 0),
                              .progress = progress_of(given)};
  const GoldenResult result = without_gil([&] { return write_golden(options); });
  warn(result.warnings);
  return result_class("Golden")("path"_a = options.out, "rows"_a = result.rows);
}

nb::object make_vectors(const nb::kwargs& given) {
  const ConformanceOptions options{.zip = need<Path>(given, "zip"),
                                   .inputs = get<DataFile>(given, "inputs"),
                                   .out = out_of(given),
                                   .id = get<std::string>(given, "id"),
                                   .limit = get<std::size_t>(given, "limit"),
                                   .threads = get(given, "threads", 0),
                                   .progress = progress_of(given)};
  const ConformanceResult result = without_gil([&] { return write_conformance(options); });
  warn(result.warnings);
  return result_class("Conformance")("path"_a = options.out, "vectors"_a = result.vectors,
                                     "margin"_a = result.margin, "near_ties"_a = result.near_ties,
                                     "runaways"_a = result.runaways, "repeats"_a = result.repeats,
                                     "tied_votes"_a = result.tied_votes,
                                     "too_long"_a = result.too_long);
}

nb::object check_vectors(const nb::kwargs& given) {
  const ConformanceCheckOptions options{.zip = need<Path>(given, "zip"),
                                        .vectors = need<Path>(given, "vectors"),
                                        .threads = get(given, "threads", 0),
                                        .progress = progress_of(given)};
  const ConformanceCheck result = without_gil([&] { return check_conformance(options); });
  return result_class("ConformanceCheck")("vectors"_a = result.vectors,
                                          "failures"_a = messages(result.failures),
                                          "warnings"_a = messages(result.warnings));
}

}  // namespace

void bind_proofs(nb::module_& module) {
  module.def("retract_report", [](const nb::kwargs& given) {
    retract_report(get<Path>(given, "report"), invocation_of(given));
  });
  module.def("parity", gate_zips);
  module.def("parity_share", gate_share);
  module.def("eval", score_models);
  module.def("golden", make_golden);
  module.def("conformance", make_vectors);
  module.def("check_conformance", check_vectors);
}

}  // namespace imf::python
