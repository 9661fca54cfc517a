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
  std::vector<std::string> prefixes;  ///< None, or one for each input.
  bool is_list = false, has_confidence = false;
  TranslateOptions options;
};

/// For a client on another machine, which may not set local options either.
struct ClientLimits {
  std::uint64_t beam = 0, max_len = 0, window = 0, inputs = 0;
};

/// A job with more inputs than `ClientLimits` allow.
class IMF_API OversizedJob : public UsageError {
 public:
  using UsageError::UsageError;
};

/// Throws UsageError, or InputError for a lexicon's entry. `name` says what the JSON is, for
/// errors.
IMF_API Job parse_job(std::string_view json, const std::string& name);
/// The same, at little cost for any JSON that is refused. A lexicon costs far more than the rest,
/// so `check` first gets the job with only its first entries, and may throw.
IMF_API Job parse_client_job(std::string_view json, const std::string& name,
                             const ClientLimits& limits,
                             const std::function<void(const Job&)>& check);
/// The reply, from a stream with the job's options.
IMF_API std::string answer_job(const Model& model, TranslationStream& stream, const Job& job);
/// What the model is, and how it reads text.
IMF_API nlohmann::ordered_json model_json(const Model& model);

/// A message of the library, with the options that it names as keys of a request.
IMF_API std::string with_json_keys(std::string_view message);

IMF_API std::string_view name_of(SpanSource source);
/// Each with its `text`, its `source` and its `confidence`.
IMF_API nlohmann::ordered_json spans_json(const Translation& result);

}  // namespace imf
