// Parses a client's JSON, keeping only what a job can use. A full tree of 1 MiB takes 0.1 s.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json_fwd.hpp"
#include "imf/text.hpp"

namespace imf {

/// Nested objects, and lists inside lists, come back empty. The members of the object "lexicon" go
/// to `lexicon`. Throws UsageError, or OversizedJob for a list of over `most_items`.
Json parse_client_json(std::string_view json, const std::string& name, std::size_t most_items,
                       std::vector<Lexicon::Entry>& lexicon);

}  // namespace imf
