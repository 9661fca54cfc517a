#include "vectors/conformance.hpp"

#include <algorithm>
#include <set>

#include "base/errors.hpp"
#include "package/kind_rules.hpp"
#include "package/provenance.hpp"
#include "records/records.hpp"
#include "search/search.hpp"
#include "system/digest.hpp"
#include "system/output.hpp"
#include "t5/precision.hpp"
#include "unicode/utf8.hpp"
#include "vectors/witness.hpp"

namespace imf {
namespace {

/// Runtimes disagree on what the other ids are as text.
bool has_only_bytes(const Tokens& tokens) {
  return std::ranges::all_of(tokens,
                             [](int id) { return id >= kFirstByteToken && id < kByteVocabulary; });
}

std::unique_ptr<const Witness> witness_of(const Package& package, int threads,
                                          const Progress& progress) {
  return package.metadata().kind->pick(decoders_witness, plane_witness)(package, threads, progress);
}

/// Returns the lead that makes an output safe on other CPUs and runtimes too, judging by
/// `agreements`.
float safe_lead(const std::vector<Agreement>& agreements, const Metadata& metadata) {
  // Another engine differs about as much as the witness's two ways of running the zip do. The
  // floors are for when a few rows, or a single way, show too little of that.
  constexpr float kHeadroom = 1.5F, kFloatFloor = 1e-3F, kQuantizedFloor = 0.1F;
  const bool is_quantized = traits_of(metadata.precision.value_or(Precision::int8)).is_quantized;
  float lead = is_quantized ? kQuantizedFloor : kFloatFloor;
  for (const Agreement& agreement : agreements)
    lead = std::max(lead, kHeadroom * agreement.largest_shift);
  return lead;
}

std::vector<std::string> read_vector_inputs(const ConformanceOptions& options) {
  Records reader(options.inputs, Fields(options.inputs.input_column),
                 {.progress = options.progress});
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
      "no input gives a safe vector: {} have a token that leads by less than {:.3g}, and {}",
      result.near_ties, result.margin,
      result.tied_votes + result.too_long > 0
          ? fmt::format("{} have a character whose bytes tie, or pass a window",
                        result.tied_votes + result.too_long)
          : fmt::format("{} give ids that are no bytes", result.runaways));
}

ChosenVectors choose_vectors(const Package& package, const std::vector<std::string>& texts,
                             int threads, const Progress& progress) {
  std::set<std::string_view> seen{""};
  std::vector<std::string> distinct;
  std::ranges::copy_if(texts, std::back_inserter(distinct),
                       [&](const std::string& text) { return seen.insert(text).second; });
  ChosenVectors chosen;
  ConformanceResult& result = chosen.result;
  result.repeats = texts.size() - distinct.size();
  const Metadata& metadata = package.metadata();
  if (const std::size_t window = rules_of(*metadata.kind).window; window > 0)
    result.too_long =
        std::erase_if(distinct, [&](const std::string& text) { return text.size() > window; });

  const std::vector<Agreement> agreements =
      witness_of(package, threads, progress)->decode(distinct);
  result.margin = safe_lead(agreements, metadata);
  std::vector<TestVector> endless;
  for (std::size_t i = 0; i < distinct.size(); ++i) {
    const Output& output = agreements[i].output;
    if (agreements[i].has_tied_vote) {
      ++result.tied_votes;
    } else if (agreements[i].least_lead < result.margin) {
      ++result.near_ties;
    } else if (has_only_bytes(output.tokens)) {
      (agreements[i].runs_away ? endless : chosen.file.vectors)
          .push_back({distinct[i], detokenize(output.tokens)});
    }
  }
  if (chosen.file.vectors.empty() && !endless.empty()) {
    chosen.file.vectors = std::move(endless);
    result.warnings.emplace_back(
        "every output loops or never ends, so a runtime with a loop guard or a lower cap will fail "
        "these vectors");
  }
  result.vectors = chosen.file.vectors.size();
  result.runaways = distinct.size() - result.vectors - result.near_ties - result.tied_votes;
  Meter hashing(progress, "hashing", package.zip().file().size());
  chosen.file.zip_sha256 = sha256_of_file(package.zip().file(), hashing);
  chosen.file.passes = metadata.pass_count();
  chosen.file.graphs = graph_digests(metadata);
  for (Digests::Entry& entry : chosen.file.graphs.entries)
    entry.member = metadata.stored_name(entry.member);
  return chosen;
}

ConformanceResult write_conformance(const ConformanceOptions& options) {
  if (options.inputs.paths.empty() || options.out.empty())
    throw UsageError("writing vectors takes both `inputs` and `out`");
  if (!is_utf8(options.id)) throw UsageError("`id` must be UTF-8 text");
  std::vector<fs::path> inputs = options.inputs.all_paths();
  inputs.push_back(options.zip);
  require_no_overwrite({options.out}, inputs);
  const Package package(options.zip);
  if (options.id.empty() && package.metadata().id.empty())
    refuse(options.zip, "has no id; give its key in the index with `id`");
  const std::vector<std::string> texts = read_vector_inputs(options);
  OutputFile out(options.out);

  auto [file, result] = choose_vectors(package, texts, options.threads, options.progress);
  if (file.vectors.empty())
    refuse(options.zip, "{}; give it more inputs of the kind that it was trained on",
           why_no_vectors(result));
  file.model =
      options.id.empty()
          ? index_key(package.metadata().id, package.metadata().precision.value_or(Precision::fp32))
          : options.id;
  file.source = SourceSlice::of(options.inputs.all_paths(), options.progress);
  out.file().write(vector_file_text(file, options.out));
  out.commit(options.progress);
  return result;
}

ConformanceCheck check_conformance(const ConformanceCheckOptions& options) {
  const VectorFile file = read_vector_file(options.vectors);
  const Package package(options.zip);
  std::vector<std::string> texts(file.vectors.size());
  std::ranges::transform(file.vectors, texts.begin(), &TestVector::src);
  if (std::ranges::max(texts, {}, &std::string::size).size() > kMaxInputBytes)
    refuse(options.vectors, "has a 'src' over the limit of {} bytes; split it", kMaxInputBytes);
  const auto witness = witness_of(package, options.threads, options.progress);
  const std::vector<Agreement> agreements = witness->decode(texts);
  const float least_safe = safe_lead(agreements, package.metadata());

  ConformanceCheck check{.vectors = texts.size(),
                         .failures = {},
                         .warnings = origin_warnings(file, package.metadata())};
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string& expected = file.vectors[i].out;
    Testimony given{witness->graph(), detokenize(agreements[i].output.tokens)};
    // Stepping through the plain graph takes time quadratic in the length, so only doubtful rows
    // get it.
    if (given.output == expected && agreements[i].least_lead < least_safe)
      given = witness->second_opinion(texts[i]).value_or(given);
    if (given.output == expected) continue;
    check.failures.push_back(fmt::format("vectors[{}]: for '{}', {} gives '{}', not '{}'", i,
                                         excerpt(texts[i]), excerpt(given.graph),
                                         excerpt(given.output), excerpt(expected)));
  }
  return check;
}

}  // namespace imf
