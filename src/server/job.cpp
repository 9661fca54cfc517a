#include "server/job.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <nlohmann/json.hpp>
#include <ranges>

#include "server/http.hpp"
#include "server/limits.hpp"

namespace imf::server {
namespace {

using Value = nlohmann::json;

Value parse_object(const std::string& body) {
  const auto flat = [](int depth, Value::parse_event_t, const Value&) {
    if (depth > 2) throw Refusal(400, "the body nests too deep; send an input or a list of them");
    return true;
  };
  Value object = Value::parse(body, flat, false);
  if (object.is_object()) return object;
  throw Refusal(400,
                R"(the body is not a JSON object in UTF-8; send {"model": "...", "input": "..."})");
}

struct Member {
  const std::string& key;
  const Value& value;

  [[noreturn]] void refuse(std::string_view wanted) const {
    throw Refusal(400, fmt::format("\"{}\" must be {}", key, wanted));
  }
  [[nodiscard]] std::string text() const {
    if (!value.is_string()) refuse("a string");
    return value;
  }
  [[nodiscard]] bool flag() const {
    if (!value.is_boolean()) refuse("true or false");
    return value;
  }
  [[nodiscard]] int number(int most, int least = 1) const {
    if (!value.is_number_unsigned() || value < least || value > most)
      refuse(fmt::format("a whole number from {} to {}", least, most));
    return value;
  }
};

void read_inputs(const Member& member, Job& job) {
  job.is_list = member.value.is_array();
  if (member.value.size() > kMaxInputs)
    throw Refusal(413, fmt::format("the list passes the limit of {} inputs; split it", kMaxInputs));
  for (const Value& input : job.is_list ? member.value : Value::array({member.value})) {
    if (!input.is_string()) member.refuse("a string, or a list of strings");
    job.inputs.push_back(input);
  }
}

void read_member(const Member& member, Job& job) {
  using M = const Member&;
  static const std::map<std::string, void (*)(M, Job&)> kReaders{
      {"model", [](M m, Job& j) { j.model = m.text(); }},
      {"input", read_inputs},
      {"max_len",
       [](M m, Job& j) {
         j.options.max_len = m.value == "auto" ? kAutoMaxLen : m.number(kMaxOutputTokens);
       }},
      {"beam", [](M m, Job& j) { j.options.beam = m.number(kMaxBeam); }},
      {"n_best", [](M m, Job& j) { j.options.n_best = m.number(kMaxBeam); }},
      {"window", [](M m, Job& j) { j.options.window = m.number(kMaxTextBytes, 4); }},
      {"prefix", [](M m, Job& j) { j.options.prefix = m.text(); }},
      {"normalize", [](M m, Job& j) { j.options.normalize = parse_normalization(m.text()); }},
      {"keep_letters", [](M m, Job& j) { j.options.keep_letters = m.flag(); }},
      {"keep_marks", [](M m, Job& j) { j.options.keep_marks = m.flag(); }},
      {"valid_utf8", [](M m, Job& j) { j.options.valid_utf8 = m.flag(); }},
      {"draft", [](M m, Job& j) { j.options.draft = m.flag(); }}};
  const auto reader = kReaders.find(member.key);
  if (reader == kReaders.end()) {
    throw Refusal(400, fmt::format("unknown key \"{}\"; use any of {}", member.key.substr(0, 60),
                                   fmt::join(std::views::keys(kReaders), ", ")));
  }
  if (!member.value.is_null()) reader->second(member, job);
}

void check_inputs(const Job& job) {
  const bool has_window = job.options.window > 0;
  const std::size_t limit = has_window ? kMaxWindowedTextBytes : kMaxTextBytes;
  for (std::size_t i = 0; i < job.inputs.size(); ++i) {
    const std::string which = job.is_list ? fmt::format("the input at index {}", i) : "the input";
    if (job.inputs[i].size() > limit) {
      throw Refusal(413, fmt::format("{} has {} bytes, over the limit of {}; split it{}", which,
                                     job.inputs[i].size(), limit,
                                     has_window ? "" : ", or give a \"window\""));
    }
    try {
      check_input(job.inputs[i], job.options);
    } catch (const InputError& error) {  // It has grown by being normalized.
      throw Refusal(413, fmt::format("{}: {}", which, with_keys(error.what())));
    }
  }
}

}  // namespace

std::string with_keys(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    return fmt::format("\"{}\"{}{}", option.name, option.value.empty() ? "" : ": ", option.value);
  });
}

Job parse_job(const std::string& body) {
  const Value object = parse_object(body);
  const auto has = [&](const char* key) { return object.contains(key) && !object[key].is_null(); };
  try {
    Job job;
    for (const auto& [key, value] : object.items()) read_member({key, value}, job);
    if (!has("model") || !has("input"))
      throw Refusal(400, R"(the body needs both "model" and "input")");
    if (!has("beam")) job.options.beam = job.options.n_best;
    check_input("", job.options);
    check_inputs(job);
    return job;
  } catch (const UsageError& error) {
    throw Refusal(400, with_keys(error.what()));
  }
}

}  // namespace imf::server
