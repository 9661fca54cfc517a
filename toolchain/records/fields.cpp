#include "records/fields.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

Field make_field(std::string role, const std::string& chosen, Keys usual, std::size_t position) {
  Field field{
      .role = std::move(role), .chosen = chosen, .names = std::move(usual), .position = position};
  if (is_digits(chosen) && chosen.size() < 4) {
    if (std::stoi(chosen) == 0) throw UsageError(field.option() + " counts columns from 1");
    field.is_numbered = true;
    field.position = std::stoi(chosen) - 1;
  } else if (!chosen.empty()) {
    field.names = {folded(chosen)};
  }
  return field;
}

}  // namespace

std::string folded(std::string_view key) {
  // A first line that is megabytes long is tried as a header too, but cannot be a column's name.
  constexpr std::size_t kLongestName = 4096;
  return key.size() > kLongestName ? std::string(trim(key)) : to_lower(trim(key));
}

std::string quoted_list(const Keys& keys) {
  constexpr std::size_t kMostShown = 8;
  std::string list;
  for (std::size_t i = 0; i < std::min(keys.size(), kMostShown); ++i)
    list += fmt::format("{}'{}'", i == 0 ? "" : ", ", excerpt(keys[i], 60));
  return keys.size() > kMostShown ? list + " and more" : list;
}

bool has_letter(std::string_view text) {
  return end_of_run(text, 0, std::not_fn(is_letter)) < text.size();
}

bool names_an_aside(std::string_view key) {
  constexpr std::string_view kAsides =
      "  id idx index uuid identifier lang language script split domain genre category tag tags "
      "note notes comment comments url date license ";
  const std::string name = folded(key);
  // As in "doc_id" or "source language".
  return kAsides.find(' ' + name.substr(name.find_last_of("_ ") + 1) + ' ') != kAsides.npos;
}

std::optional<std::size_t> Field::find(const Keys& keys) const {
  if (const auto exact = std::ranges::find(keys, chosen); is_named() && exact != keys.end())
    return exact - keys.begin();
  for (const std::string& name : names) {
    if (const auto key = std::ranges::find(keys, name, folded); key != keys.end())
      return key - keys.begin();
  }
  return std::nullopt;
}

std::string Field::wanted(const Keys& keys) const {
  const std::string among = keys.empty() ? "" : " among " + quoted_list(keys);
  if (is_numbered) return fmt::format("number {}{}; check {}", position + 1, among, option());
  return fmt::format("'{}'{}; name the right one with {}",
                     excerpt(fmt::to_string(fmt::join(names, "' or '"))), among, option());
}

void Rival::settle(const Keys& keys, const std::vector<std::string>& texts, const std::string& file,
                   std::size_t line) const {
  if (other >= texts.size() || !has_letter(texts[other])) return;
  if (taken < texts.size() && texts[taken] == texts[other]) return;
  refuse(file, "line {}: of the fields {}, the {} could be '{}' or '{}'; choose with {}{}", line,
         quoted_list(keys), field->role, excerpt(keys[taken]), excerpt(keys[other]),
         field->option(), keys[taken] == keys[other] ? " and a number, or rename one" : "");
}

Fields::Fields(const std::string& input_column, const std::string& target_column, bool with_targets)
    : input(make_field("input", input_column, {"input", "src", "source", "text"}, 0)),
      target(make_field("target", target_column, {"target", "tgt", "gold"}, 1)),
      with_targets(with_targets) {
  if (input.chosen.empty()) std::erase(input.names, folded(target_column));
}

Fields Fields::of_predictions(const std::string& column) {
  Fields fields("");
  fields.target = std::exchange(
      fields.input,
      make_field("prediction", column,
                 {"prediction", "pred", "hypothesis", "student", "output", "out"}, 0));
  fields.are_predictions = true;
  return fields;
}

void Fields::choose_prefix(const std::string& key) { prefix = make_field("prefix", key, {}, 0); }

void Fields::require_apart(bool are_one, const Field& other, const std::string& file) const {
  if (!are_one) return;
  throw UsageError(
      file, fmt::format("one field would be both the input and the {}; check {} and {}", other.role,
                        input.option(), other.option()));
}

std::optional<std::size_t> Fields::lone_target(const Keys& keys) const {
  if (!may_lack_inputs || !input.chosen.empty() || target.is_numbered ||
      keys.size() - std::ranges::count_if(keys, names_an_aside) != 1)
    return std::nullopt;
  return target.find(keys) || target.is_named() ? target.find(keys) : input.find(keys);
}

std::vector<Rival> Fields::rivals(const Keys& keys) const {
  std::vector<Rival> rivals;
  for (const auto& [field, partner] : {std::pair{&input, &target}, {&target, &input}}) {
    const std::optional<std::size_t> taken = field->find(keys);
    if (!taken || field->is_numbered || (field == &target && !with_targets)) continue;
    const std::optional<std::size_t> paired =
        partner->is_numbered ? partner->position : partner->find(keys);
    // Data sets also use "source" for where a row is from, and "text" for what the model should
    // write.
    const std::string name = folded(keys[*taken]);
    const bool is_vague =
        field->chosen.empty() && (name == "source" || (name == "text" && !paired));
    for (std::size_t i = 0; i < keys.size(); ++i) {
      const bool is_alike = keys[*taken] == field->chosen
                                ? keys[i] == field->chosen
                                : std::ranges::count(field->names, folded(keys[i])) > 0;
      const bool is_prefix =
          prefix && i == (prefix->is_numbered ? prefix->position : prefix->find(keys));
      if (i != *taken && i != paired && !is_prefix &&
          (is_alike || (is_vague && !names_an_aside(keys[i]))))
        rivals.push_back({field, *taken, i});
    }
  }
  return rivals;
}

}  // namespace imf
