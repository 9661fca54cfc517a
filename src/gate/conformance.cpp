#include "gate/conformance.hpp"

#include <algorithm>
#include <set>

#include "decode/loop_guard.hpp"
#include "decode/search.hpp"
#include "format/names.hpp"
#include "gate/both_decoders.hpp"
#include "package/provenance.hpp"
#include "records/records.hpp"
#include "support/digest.hpp"
#include "support/errors.hpp"
#include "support/output.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

/// Runtimes disagree on what the other ids are as text.
bool has_only_bytes(const Tokens& tokens) {
  return std::ranges::all_of(tokens,
                             [](int id) { return id >= kFirstByteToken && id < kByteVocabulary; });
}

std::vector<std::string> read_vector_inputs(const ConformanceOptions& options,
                                            std::vector<std::string>& warnings) {
  Records reader(options.inputs, false, {.progress = options.progress});
  std::vector<std::string> texts;
  while (options.limit == 0 || texts.size() < options.limit) {
    std::optional<Record> row = reader.next();
    if (!row) break;
    if (row->input.size() > kMaxInputBytes)
      refuse(reader.name(), "line {}: passes the limit of {} bytes of input; split the row",
             row->line, kMaxInputBytes);
    texts.push_back(std::move(row->input));
  }
  if (std::ranges::all_of(texts, &std::string::empty))
    refuse(reader.name(), "holds no inputs; check that it is the right file");
  warnings = reader.warnings();
  return texts;
}

std::vector<std::string> origin_warnings(const VectorFile& file, const Metadata& metadata) {
  std::vector<std::string> warnings;
  if (!file.model.starts_with(metadata.id))
    warnings.push_back(fmt::format("the vectors are for {}, and the zip is {}", excerpt(file.model),
                                   excerpt(metadata.id)));
  if (const std::string other = file.other_graph(metadata); !other.empty())
    warnings.push_back("the vectors were made with another " + excerpt(other));
  return warnings;
}

}  // namespace

std::string why_no_vectors(const ConformanceResult& result) {
  return fmt::format(
      "no input gives a safe vector: {} have a token that leads by less than {:.3g}, and {} give "
      "ids that are no bytes",
      result.near_ties, result.margin, result.runaways);
}

ChosenVectors choose_vectors(const Package& package, const std::vector<std::string>& texts,
                             int threads, const Progress& progress) {
  std::set<std::string_view> seen{""};
  std::vector<std::string> distinct;
  std::ranges::copy_if(texts, std::back_inserter(distinct),
                       [&](const std::string& text) { return seen.insert(text).second; });
  const BothDecoders decoders(package, threads, progress);
  const std::vector<Agreement> agreements = decoders.decode(distinct);

  ChosenVectors chosen;
  ConformanceResult& result = chosen.result;
  result.margin = decoders.safe_lead(agreements);
  std::vector<TestVector> endless;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    const Output& output = agreements[i].output;
    if (agreements[i].least_lead < result.margin) {
      ++result.near_ties;
    } else if (has_only_bytes(output.tokens)) {
      const bool ends = !output.capped && !loop_guard_cuts(output.tokens);
      (ends ? chosen.file.vectors : endless).push_back({distinct[i], detokenize(output.tokens)});
    }
  }
  if (chosen.file.vectors.empty() && !endless.empty()) {
    chosen.file.vectors = std::move(endless);
    result.warnings.emplace_back(
        "every output loops or never ends, so a runtime with a loop guard or a lower cap will fail "
        "these vectors");
  }
  result.vectors = chosen.file.vectors.size();
  result.repeats = texts.size() - distinct.size();
  result.runaways = distinct.size() - result.vectors - result.near_ties;
  Meter hashing(progress, "hashing", package.zip().file().size());
  chosen.file.zip_sha256 = sha256_of_file(package.zip().file(), hashing);
  chosen.file.graphs = graph_digests(package.metadata());
  return chosen;
}

ConformanceResult write_conformance(const ConformanceOptions& options) {
  if (options.inputs.path.empty() || options.out.empty())
    throw UsageError("writing vectors takes both `inputs` and `out`");
  if (!is_utf8(options.id)) throw UsageError("`id` must be UTF-8 text");
  std::vector<fs::path> inputs = options.inputs.paths();
  inputs.push_back(options.zip);
  require_no_overwrite({options.out}, inputs);
  const Package package(options.zip);
  if (options.id.empty() && package.metadata().id.empty())
    refuse(options.zip, "has no id; give its key in the index with `id`");
  std::vector<std::string> warnings;
  const std::vector<std::string> texts = read_vector_inputs(options, warnings);
  OutputFile out(options.out);

  auto [file, result] = choose_vectors(package, texts, options.threads, options.progress);
  if (file.vectors.empty())
    refuse(options.zip, "{}; give it more inputs of the kind that it was trained on",
           why_no_vectors(result));
  file.model =
      options.id.empty()
          ? index_key(package.metadata().id, package.metadata().precision.value_or(Precision::fp32))
          : options.id;
  file.source = SourceSlice::of(options.inputs.paths(), options.progress);
  out.file().write(vector_file_text(file, options.out));
  out.commit(options.progress);
  std::ranges::move(warnings, std::back_inserter(result.warnings));
  return result;
}

ConformanceCheck check_conformance(const ConformanceCheckOptions& options) {
  const VectorFile file = read_vector_file(options.vectors);
  const Package package(options.zip);
  std::vector<std::string> texts(file.vectors.size());
  std::ranges::transform(file.vectors, texts.begin(), &TestVector::src);
  if (std::ranges::max(texts, {}, &std::string::size).size() > kMaxInputBytes)
    refuse(options.vectors, "has a 'src' over the limit of {} bytes; split it", kMaxInputBytes);
  const BothDecoders decoders(package, options.threads, options.progress);
  const std::vector<Agreement> agreements = decoders.decode(texts);
  const float safe_lead = decoders.safe_lead(agreements);

  ConformanceCheck check{.vectors = texts.size(),
                         .failures = {},
                         .warnings = origin_warnings(file, package.metadata())};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string& expected = file.vectors[i].out;
    std::string output = detokenize(agreements[i].output.tokens);
    const char* graph = decoders.has_kv() ? kKvDecoderMember : kPlainDecoderMember;
    // Stepping through the plain graph takes the square of the length, so only doubt is worth it.
    if (output == expected && decoders.has_kv() && agreements[i].least_lead < safe_lead) {
      output = decoders.plain_output(texts[i]);
      graph = kPlainDecoderMember;
    }
    if (output == expected) continue;
    check.failures.push_back(fmt::format("vectors[{}]: for '{}', {} gives '{}', not '{}'", i,
                                         excerpt(texts[i]), graph, excerpt(output),
                                         excerpt(expected)));
  }
  return check;
}

}  // namespace imf
