#include "server/job.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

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
  [[nodiscard]] OptionValue option_value(const DecodingOption& option) const {
    if (option.is<bool>() && !value.is_boolean()) refuse("true or false");
    if (option.is<bool>()) return value.get<bool>();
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
  std::string known = "model, input";
  for (const DecodingOption& option : kDecodingOptions)
    known += option.is_local ? "" : fmt::format(", {}", option.name);
  throw Refusal(400, fmt::format("unknown key \"{}\"; use any of {}", key.substr(0, 60), known));
}

void read_member(const Member& member, Job& job, OptionValues& values) {
  const DecodingOption* option = find_decoding_option(member.key);
  if (option == nullptr ? member.key != "model" && member.key != "input" : option->is_local)
    refuse_key(member.key);
  if (member.value.is_null()) return;
  if (member.key == "model") job.model = member.text();
  if (member.key == "input") read_inputs(member, job);
  if (option != nullptr) values[member.key] = member.option_value(*option);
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
    OptionValues values{{"max_len", "auto"}};
    for (const auto& [key, value] : object.items()) read_member({key, value}, job, values);
    if (!has("model") || !has("input"))
      throw Refusal(400, R"(the body needs both "model" and "input")");
    job.options = decoding_options(values);
    check_inputs(job);
    return job;
  } catch (const UsageError& error) {
    throw Refusal(400, with_keys(error.what()));
  }
}

}  // namespace imf::server
