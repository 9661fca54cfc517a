#include "front_end/job.hpp"

#include <algorithm>

#include "api/client_json.hpp"
#include "api/json_options.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "front_end/spelling.hpp"

namespace imf {
namespace {

void read_inputs(const JsonMember& input, Job& job) {
  job.is_list = input.value.is_array();
  const auto add = [&](const Json& text) {
    if (!text.is_string()) input.refuse("a string, or a list of strings");
    job.inputs.push_back(text);
  };
  if (!job.is_list) return add(input.value);
  for (const Json& text : input.value) add(text);
}

void read_prefixes(const JsonMember& list, Job& job) {
  if (list.value.size() != job.inputs.size())
    throw UsageError(R"(a list under "prefix" needs one item for each input)");
  for (const Json& prefix : list.value) {
    job.prefixes.push_back(prefix.is_null() ? "" : JsonMember{list.key, prefix}.text());
    check_input("", {.prefix = job.prefixes.back()});
  }
}

OrderedJson ranked(const Translation& result) {
  OrderedJson list = OrderedJson::array();
  for (const Hypothesis& one : result.n_best) {
    list.push_back({{"output", one.output},
                    {"log_prob", one.log_prob},
                    {"score", one.score},
                    {"truncated", one.truncated}});
  }
  return list;
}

OrderedJson span_json(const Translation& result, const TextSpan& span) {
  return {{"text", result.output.substr(span.start, span.end - span.start)},
          {"source", name_of(span.source)},
          {"confidence", span.confidence}};
}

/// Comma-separated JSON values. As a tree, a document's spans would take many times their text.
struct Items {
  std::string text;

  void add(std::string_view json) { text.append(text.empty() ? "" : ",").append(json); }
  void add_value(const OrderedJson& value) { add(dump_json(value)); }
};

void add_input(TranslationStream& stream, const Job& job, std::size_t index) try {
  stream.add(job.inputs[index], {.prefix = job.prefixes.empty() ? "" : job.prefixes[index]});
} catch (const InputError& error) {
  if (!job.is_list) throw;
  throw InputError(fmt::format("the input at index {}: {}", index, error.what()));
}

Job job_in(Json object, const std::string& name, const std::optional<ClientLimits>& limits) {
  const Json prefixes = member(object, "prefix").is_array() ? std::move(object["prefix"]) : Json();
  Job job;
  job.options = decoding_options_in(object, {"model", "input", "confidence"}, limits);
  for (const auto& [key, value] : object.items()) {
    const JsonMember given{key, value};
    if (value.is_null()) continue;
    if (key == "model") job.model = given.text();
    if (key == "input") read_inputs(given, job);
    if (key == "confidence") job.has_confidence = given.flag();
  }
  if (member(object, "input").is_null()) throw UsageError(name, R"(needs an "input")");
  if (!prefixes.empty()) read_prefixes({"prefix", prefixes}, job);
  job.options.tokens = false;
  job.options.spans = job.has_confidence;
  return job;
}

}  // namespace

Job parse_job(std::string_view json, const std::string& name) {
  return job_in(parse_json_object(json, name), name, std::nullopt);
}

Job parse_client_job(std::string_view json, const std::string& name, const ClientLimits& limits,
                     const std::function<void(const Job&)>& check) {
  constexpr std::ptrdiff_t kFirstEntries = 100;
  std::vector<Lexicon::Entry> entries;
  Job job = job_in(parse_client_json(json, name, limits.inputs, entries), name, limits);
  if (std::ssize(entries) > kFirstEntries) {
    job.options.lexicon = Lexicon({entries.begin(), entries.begin() + kFirstEntries});
    check(job);
  }
  if (!entries.empty()) job.options.lexicon = Lexicon(std::move(entries));
  return job;
}

std::string answer_job(const Model& model, TranslationStream& stream, const Job& job) {
  Items inputs, outputs, truncated, loops, confidences, spans, n_best;
  bool has_truncated = false, has_loops = false;
  for (std::size_t added = 0; const std::string& input : job.inputs) {
    while (added < job.inputs.size() && !stream.is_full()) add_input(stream, job, added++);
    const Translation result = stream.next();
    has_truncated |= result.truncated;
    has_loops |= result.loops;
    inputs.add_value(input);
    outputs.add_value(result.output);
    truncated.add_value(result.truncated);
    loops.add_value(result.loops);
    if (job.options.n_best > 1) n_best.add_value(ranked(result));
    if (!job.has_confidence) continue;
    confidences.add_value(result.confidence);
    Items own;
    for (const TextSpan& span : result.spans) own.add_value(span_json(result, span));
    spans.add("[" + std::move(own.text) + "]");
  }
  std::string reply = dump_json({{"model", job.model.value_or(model.id())},
                                 {"task", model.task()},
                                 {"source_script", model.source_script()}});
  reply.pop_back();
  const auto add = [&](std::string_view key, const Items& items, bool is_wanted) {
    if (!is_wanted) return;
    reply.append(",\"").append(key).append(job.is_list ? "\":[" : "\":");
    reply.append(items.text).append(job.is_list ? "]" : "");
  };
  add("input", inputs, true);
  add("output", outputs, true);
  add("truncated", truncated, has_truncated);
  add("loops", loops, has_loops);
  add("confidence", confidences, job.has_confidence);
  add("spans", spans, job.has_confidence);
  add("n_best", n_best, job.options.n_best > 1);
  return std::move(reply) + "}";
}

OrderedJson model_json(const Model& model) {
  return {{"id", model.id()},         {"kind", model.kind()},
          {"task", model.task()},     {"source_script", model.source_script()},
          {"target", model.target()}, {"precision", model.precision()},
          {"digest", model.digest()}, {"profile", model.describe()},
          {"passes", model.passes()}, {"instruction_set", model.instruction_set()}};
}

std::string with_json_keys(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    return fmt::format("\"{}\"{}{}", option.name, option.value.empty() ? "" : ": ", option.value);
  });
}

std::string_view name_of(SpanSource source) {
  return source == SpanSource::model ? "model" : source == SpanSource::lexicon ? "lexicon" : "copy";
}

OrderedJson spans_json(const Translation& result) {
  OrderedJson spans = OrderedJson::array();
  for (const TextSpan& span : result.spans) spans.push_back(span_json(result, span));
  return spans;
}

}  // namespace imf
