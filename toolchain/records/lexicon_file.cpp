// A lexicon from any form of data file.
#include <algorithm>

#include "base/errors.hpp"
#include "imf/inputs.hpp"
#include "records/records.hpp"

namespace imf {
namespace {

/// The readers' advice names options that a lexicon does not have.
std::string with_own_fix(const std::string& cause) {
  const std::size_t fix = std::min(cause.find('`'), cause.find("fill it in"));
  if (fix == std::string::npos) return cause;
  const std::string fault = cause.substr(0, cause.rfind("; ", fix));
  if (cause.find("`encoding") != std::string::npos) return fault + "; save the lexicon as UTF-8";
  return fault +
         "; give each word and its answer in two columns, with a tab between them, or in fields "
         "named 'word' and 'answer'";
}

}  // namespace

Lexicon read_lexicon(const fs::path& path) {
  constexpr std::size_t kMostEntries = 5'000'000;
  Fields fields("", "", true);
  fields.are_lexicon = true;
  fields.input.names.emplace_back("word");
  fields.target.names.emplace_back("answer");
  std::vector<Lexicon::Entry> entries;
  std::string name;
  try {
    Records reader({.paths = {path}}, fields, {});
    name = reader.name();
    while (std::optional<Record> row = reader.next()) {
      if (entries.size() == kMostEntries)
        refuse(name, "passes the limit of {} entries; keep only the words that need one",
               kMostEntries);
      entries.push_back({std::move(row->input), std::move(row->targets[0]), row->line});
    }
  } catch (const InputError& error) {
    throw InputError(error.file(), with_own_fix(error.cause()));
  }
  if (entries.empty())
    refuse(name, "holds no words with their answers; check that it is the right file");
  return Lexicon(std::move(entries), name);
}

}  // namespace imf
