#include "calibrate/draw.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "eval/test_data.hpp"
#include "system/stream.hpp"
#include "text/profile.hpp"
#include "text/windows.hpp"
#include "unicode/normal_forms.hpp"

namespace imf {
namespace {

constexpr std::size_t kMostAnswers = 8, kMostOrigins = 8;

DataFile laid_out_like(const DataFile& test, DataFile sample) {
  if (sample.contents) return sample;
  const fs::path extension = sample.paths[0].extension();
  const bool is_alike = test.paths.empty() || test.paths[0].extension() == extension;
  const auto inherit = [&](auto DataFile::* field) {
    if (sample.*field == DataFile().*field) sample.*field = test.*field;
  };
  inherit(&DataFile::encoding);
  if (is_alike) inherit(&DataFile::format);
  // A table's separator would cut running text at its commas.
  if (!is_alike && extension == ".txt") return sample;
  for (const auto field : {&DataFile::separator, &DataFile::input_column, &DataFile::target_column,
                           &DataFile::target_separator})
    inherit(field);
  inherit(&DataFile::header);
  inherit(&DataFile::quotes);
  return sample;
}

template <typename Set>
void merge_at_most(std::size_t most, Set& into, Set more) {
  into.merge(more);
  while (into.size() > most) into.erase(std::prev(into.end()));
}

}  // namespace

// The sample has no layout flags of its own. If the test data's flags do not fit it, it is read
// with none. The last try reads it as test data, which settles a table that could otherwise be
// taken for lines.
Draw Draw::from(const DataFile& file, const DataFile& test_file, const DrawRules& rules,
                const Progress& progress) {
  const DataFile alike = laid_out_like(test_file, file);
  const DataFile plain{.paths = file.paths,
                       .contents = file.contents,
                       .format = file.format,
                       .encoding = alike.encoding};
  const bool has_flags_of_its_own = test_file.paths.empty();
  const DataFile& other = has_flags_of_its_own ? alike : plain;
  std::exception_ptr first_error;
  for (const auto& [layout, reads_pairs] :
       {std::pair(&alike, rules.wants_targets), {&other, rules.wants_targets}, {&other, true}}) {
    try {
      return {*layout, rules, reads_pairs, progress};
    } catch (const InputError&) {
      if (std::ranges::any_of(file.paths, is_stream)) throw;
      if (!first_error) first_error = std::current_exception();
    }
  }
  std::rethrow_exception(first_error);
}

Draw::Draw(const DataFile& file, const DrawRules& rules, bool reads_pairs, const Progress& progress)
    : name(fmt::to_string(
          fmt::join(std::vector<std::string>(file.paths.begin(), file.paths.end()), ", "))),
      rules_(rules) {
  Fields fields(file.input_column, reads_pairs ? file.target_column : "", reads_pairs);
  fields.may_lack_inputs = reads_pairs;
  Records reader(file, fields, {.progress = progress});
  Meter meter(progress, "reading the sample", 0);
  while (std::optional<Record> row = reader.next()) {
    meter.tick();
    const auto is_long = [](const std::string& target) {
      return target.size() > 2 * kMaxInputBytes;
    };
    if (row->lacks_input) {
      add_text(row->targets[0], rules.wants_targets);
    } else if (!rules.wants_targets || row->input.size() > kMaxInputBytes ||
               std::ranges::any_of(row->targets, is_long)) {
      add_text(row->input, false);
    } else {
      offer({row->input, {row->targets.begin(), row->targets.end()}, {}});
    }
  }
}

void Draw::add_text(const std::string& text, bool is_gold) {
  const auto bare = [&](std::string_view marked) {
    return rules_.strips_marks || is_gold ? without_marks(marked, rules_.of_any_script)
                                          : std::string(marked);
  };
  const std::string whole = bare(text);
  const SeenRows origins{fingerprint_of(text), fingerprint_of(whole)};
  // Gold text is split with its marks on, and the marks about double its length.
  for (const Window& piece :
       split_windows(is_gold ? text : whole, rules_.window * (is_gold ? 2 : 1))) {
    Row row{.input = is_gold ? bare(piece.text) : std::string(piece.text), .origins = origins};
    if (is_gold && to_nfc(row.input) != to_nfc(piece.text)) row.targets.emplace(piece.text);
    offer(std::move(row));
  }
}

void Draw::offer(Row row) {
  const std::uint32_t key = fingerprint_of(row.input);
  if (is_blank(row.input) || key > highest_) return;
  const auto [place, is_new] = rows.try_emplace(key);
  Row& kept = place->second;
  bytes -= kept.input.size();
  // Inputs with one fingerprint may differ in their spaces.
  if (is_new || row.input < kept.input) kept.input = std::move(row.input);
  bytes += kept.input.size();
  merge_at_most(kMostAnswers, kept.targets, std::move(row.targets));
  merge_at_most(kMostOrigins, kept.origins, std::move(row.origins));
  for (; bytes > rules_.most_bytes; rows.erase(highest_--)) {
    highest_ = rows.rbegin()->first;
    bytes -= rows.rbegin()->second.input.size();
  }
}

}  // namespace imf
