#include "records/fields.hpp"

#include <algorithm>
#include <utility>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace imf {
namespace {

Field make_field(std::string role, const std::string& chosen, Keys usual, std::size_t position) {
  Field field{
      .role = std::move(role), .chosen = chosen, .names = std::move(usual), .position = position};
  if (is_digits(chosen) && chosen.size() < 4) {
    if (std::stoi(chosen) == 0) throw UsageError(field.option() + " counts columns from 1");
    field.names.clear();
    field.position = std::stoi(chosen) - 1;
  } else if (!chosen.empty()) {
    field.names = {folded(chosen)};
  }
  return field;
}

}  // namespace

std::string folded(std::string_view key) { return ascii_lower(trim(key)); }

std::string quoted_list(const Keys& keys) {
  constexpr std::size_t kMostShown = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(keys.size(), kMostShown); ++i)
    list += fmt::format("{}'{}'", i == 0 ? "" : ", ", excerpt(keys[i], 60));
  return keys.size() > kMostShown ? list + " and more" : list;
}

std::optional<std::size_t> Field::find(const Keys& keys) const {
  for (const std::string& name : names) {
    std::optional<std::size_t> found;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const bool is_outdone = found && keys[*found] == chosen && keys[i] != chosen;
      if (!is_outdone && folded(keys[i]) == name) found = i;
    }
    if (found) return found;
  }
  return std::nullopt;
}

std::string Field::wanted() const {
  if (is_numbered()) return fmt::format("number {}; check {}", position + 1, option());
  return fmt::format("'{}'; name the right one with {}",
                     excerpt(fmt::to_string(fmt::join(names, "' or '"))), option());
}

Fields::Fields(const std::string& input_column, const std::string& target_column, bool with_targets)
    : input(make_field("input", input_column, {"input", "src", "source", "text"}, 0)),
      target(make_field("target", target_column, {"target", "tgt", "gold"}, 1)),
      with_targets(with_targets) {}

Fields Fields::of_predictions(const std::string& column) {
  Fields fields("", "", false);
  fields.target = std::exchange(
      fields.input,
      make_field("prediction", column,
                 {"prediction", "pred", "hypothesis", "student", "output", "out"}, 0));
  fields.are_predictions = true;
  return fields;
}

void Fields::choose_prefix(const std::string& column) {
  prefix = make_field("prefix", column, {}, 0);
}

void Fields::require_apart(bool are_one, const std::string& file) const {
  if (!with_targets || !are_one) return;
  throw UsageError(file,
                   fmt::format("one field would be both the input and the target; check {} and {}",
                               input.option(), target.option()));
}

void Fields::note_rivals(const Keys& keys, std::size_t line, Notes& notes) const {
  for (const auto& [field, other] : {std::pair{&input, &target}, {&target, &input}}) {
    const std::optional<std::size_t> taken = field->find(keys), paired = other->find(keys);
    if (!taken || (field == &target && !with_targets)) continue;
    const std::string name = folded(keys[*taken]);
    // Data sets also use these two for where a row is from, and for what the model should write.
    const bool is_vague = field->chosen.empty() && !paired && (name == "source" || name == "text");
    Keys rivals;
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const bool is_candidate = std::ranges::count(field->names, folded(keys[i])) > 0 &&
                                (keys[*taken] != field->chosen || keys[i] == field->chosen);
      if (i != *taken && i != paired && !(prefix && prefix->find(keys) == i) && !keys[i].empty() &&
          (is_vague || is_candidate))
        rivals.push_back(keys[i]);
    }
    if (rivals.empty()) continue;
    notes.add_once(
        field->role + name,
        fmt::format("line {}: the {} is taken from '{}', and not from {}; choose with {}", line,
                    field->role, excerpt(keys[*taken]), quoted_list(rivals), field->option()));
  }
}

}  // namespace imf
