#include "server/job.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "front_end/spelling.hpp"
#include "imf/options.hpp"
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
  /// A client gives the entries themselves, and never the name of a file.
  [[nodiscard]] Lexicon lexicon() const {
    if (!value.is_object() || !std::ranges::all_of(value, &Value::is_string))
      refuse(R"(an object of words with their answers, as in {"word": "answer"})");
    std::vector<Lexicon::Entry> entries;
    for (const auto& [word, answer] : value.items()) entries.push_back({word, answer});
    return Lexicon(std::move(entries));
  }
  [[nodiscard]] OptionValue option_value(const DecodingOption& option) const {
    if (option.is<bool>()) return flag();
    if (option.is<Lexicon>()) return lexicon();
    if (!option.is_number() || (option.takes_auto() && value == "auto")) return text();
    const std::uint64_t most = key == "max_len"  ? kMaxOutputTokens
                               : key == "window" ? kMaxTextBytes
                                                 : kMaxBeam;
    if (!value.is_number_unsigned() || value < 1 || value > most)
      refuse(fmt::format("a whole number from 1 to {}", most));
    return value.get<std::uint64_t>();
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

[[noreturn]] void refuse_key(const std::string& key) {
  std::string known = "model, input, confidence";
  for (const DecodingOption& option : kDecodingOptions)
    known += option.is_local ? "" : fmt::format(", {}", option.name);
  throw Refusal(400, fmt::format("unknown key \"{}\"; use any of {}", key.substr(0, 60), known));
}

void read_member(const Member& member, Job& job, OptionValues& values) {
  const DecodingOption* option = find_decoding_option(member.key);
  const bool is_own = member.key == "model" || member.key == "input" || member.key == "confidence";
  if (option == nullptr ? !is_own : option->is_local) refuse_key(member.key);
  if (member.value.is_null()) return;
  if (member.key == "model") job.model = member.text();
  if (member.key == "input") read_inputs(member, job);
  if (member.key == "confidence") job.has_confidence = member.flag();
  if (member.key == "prefix" && member.value.is_array()) {
    for (const Value& prefix : member.value)
      job.prefixes.push_back(prefix.is_null() ? "" : Member{member.key, prefix}.text());
  } else if (option != nullptr) {
    values[member.key] = member.option_value(*option);
  }
}

void check_inputs(const Job& job) {
  if (!job.prefixes.empty() && job.prefixes.size() != job.inputs.size())
    throw Refusal(400, R"(a list under "prefix" needs one item for each input)");
  for (const std::string& prefix : job.prefixes) check_input("", {.prefix = prefix});
  if (!job.options.raw || job.options.window > 0) return;
  for (std::size_t i = 0; i < job.inputs.size(); ++i) {
    const std::string which = job.is_list ? fmt::format("the input at index {}", i) : "the input";
    if (job.inputs[i].size() > kMaxTextBytes) {
      throw Refusal(
          413,
          fmt::format(
              R"({} has {} bytes, over the limit of {} for "raw"; leave that out, or give a "window")",
              which, job.inputs[i].size(), kMaxTextBytes));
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
    OptionValues values;
    for (const auto& [key, value] : object.items()) read_member({key, value}, job, values);
    if (!has("model") || !has("input"))
      throw Refusal(400, R"(the body needs both "model" and "input")");
    job.options = decoding_options(values);
    job.options.tokens = false;
    job.options.spans = job.has_confidence;
    check_inputs(job);
    return job;
  } catch (const Error& error) {
    throw Refusal(400, with_keys(error.what()));
  }
}

}  // namespace imf::server
