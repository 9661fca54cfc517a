// The JSON that the server and the C interface both take and give. This header is not installed.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "imf/model.hpp"

namespace imf {

struct Job {
  std::optional<std::string> model;
  std::vector<std::string> inputs;
  std::vector<std::string> prefixes;  ///< Empty, or one prefix for each input.
  bool is_list = false, has_confidence = false;
  TranslateOptions options;
};

/// Limits for a client on another machine. Such a client may not set local options either.
struct ClientLimits {
  std::uint64_t beam = 0, max_len = 0, window = 0, inputs = 0;
};

/// A job with more inputs than `ClientLimits` allow.
class IMF_API OversizedJob : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Parses a request. Throws UsageError, or InputError for a bad lexicon entry. `name` identifies
/// the JSON in errors.
IMF_API Job parse_job(std::string_view json, const std::string& name);
/// Like `parse_job`, but cheap for any JSON that is refused. A lexicon costs far more than the
/// rest, so `check` is first called with a job that has only the lexicon's first entries, and may
/// throw.
IMF_API Job parse_client_job(std::string_view json, const std::string& name,
                             const ClientLimits& limits,
                             const std::function<void(const Job&)>& check);
/// Runs the job and returns the reply's JSON. `stream` must have the job's options.
IMF_API std::string answer_job(const Model& model, TranslationStream& stream, const Job& job);
/// Describes the model and how it reads text.
IMF_API nlohmann::ordered_json model_json(const Model& model);

/// Rewrites a library message so that it names options as the keys of a request.
IMF_API std::string with_json_keys(std::string_view message);

IMF_API std::string_view name_of(SpanSource source);
/// Lists the result's spans, each with its `text`, `source` and `confidence`.
IMF_API nlohmann::ordered_json spans_json(const Translation& result);

}  // namespace imf
