#include "publish/host.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace imf {

std::string output_of(const ProgramResult& result, const std::string& where, std::string_view what,
                      std::string_view fix) {
  if (result.succeeded) return result.output;
  // The cause comes last, after any progress bars and tracebacks.
  constexpr std::size_t kLongest = 600;
  std::string said(trim(result.errors.empty() ? result.output : result.errors));
  if (const std::size_t last = said.rfind("Error: "); last != std::string::npos)
    said.erase(0, last);
  if (said.size() > kLongest) said.erase(0, said.size() - kLongest);
  std::ranges::replace(said, '\n', ' ');
  std::ranges::replace(said, '`', '\'');  // Backticks would mark one of our own options.
  throw IoError(where,
                fmt::format("{} failed ({}); {}", what,
                            said.empty() ? "it gave no reason" : excerpt(said, kLongest), fix));
}

}  // namespace imf
