// Options as the members of a JSON object.
#pragma once

#include <string>
#include <string_view>

#include "base/json_fwd.hpp"
#include "front_end/job.hpp"
#include "imf/options.hpp"

namespace imf {

/// Throws UsageError unless the JSON is an object. `name` identifies the JSON in errors.
Json parse_json_object(std::string_view json, const std::string& name);

/// Each getter throws UsageError for a value of another type.
struct JsonMember {
  const std::string& key;
  const Json& value;

  [[noreturn]] void refuse(std::string_view wanted) const;
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool flag() const;
  [[nodiscard]] std::uint64_t number(std::uint64_t least, std::uint64_t most) const;
  /// A client gives the entries themselves, and never the name of a file.
  [[nodiscard]] Lexicon lexicon() const;
};

/// Every member must be a decoding option, or one of `own_keys`, which are left to the caller. A
/// null stands for the default.
TranslateOptions decoding_options_in(const Json& object,
                                     const std::vector<std::string_view>& own_keys,
                                     const std::optional<ClientLimits>& limits = {});
/// Takes `threads` and `lexicon`.
ModelOptions model_options_in(const Json& object, std::vector<std::string_view> own_keys = {});

/// Throws UsageError for any other key.
void require_known_keys(const Json& object, const std::vector<std::string_view>& known);
/// `usual` if the key is absent or null. Throws UsageError if its value is no string.
std::string optional_text(const Json& object, const std::string& key, const std::string& usual);

}  // namespace imf
