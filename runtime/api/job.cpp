#include "front_end/job.hpp"

#include <algorithm>

#include "api/json_options.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "front_end/spelling.hpp"

namespace imf {
namespace {

void read_inputs(const JsonMember& input, Job& job) {
  job.is_list = input.value.is_array();
  for (const Json& text : job.is_list ? input.value : Json::array({input.value})) {
    if (!text.is_string()) input.refuse("a string, or a list of strings");
    job.inputs.push_back(text);
  }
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

void add_input(TranslationStream& stream, const Job& job, std::size_t index) try {
  stream.add(job.inputs[index], {.prefix = job.prefixes.empty() ? "" : job.prefixes[index]});
} catch (const InputError& error) {
  if (!job.is_list) throw;
  throw InputError(fmt::format("the input at index {}: {}", index, error.what()));
}

}  // namespace

Job parse_job(std::string_view json, const std::string& name,
              const std::optional<ClientLimits>& limits) {
  Json object = parse_json_object(json, name);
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

std::string answer_job(const Model& model, TranslationStream stream, const Job& job) {
  OrderedJson outputs = OrderedJson::array(), confidences = outputs, spans = outputs,
              n_best = outputs;
  OrderedJson truncated, loops;
  for (std::size_t added = 0; outputs.size() < job.inputs.size();) {
    while (added < job.inputs.size() && !stream.is_full()) add_input(stream, job, added++);
    const Translation result = stream.next();
    outputs.push_back(result.output);
    truncated.push_back(result.truncated);
    loops.push_back(result.loops);
    confidences.push_back(result.confidence);
    spans.push_back(spans_json(result));
    n_best.push_back(ranked(result));
  }
  const auto shaped = [&](const OrderedJson& list) { return job.is_list ? list : list[0]; };
  OrderedJson reply{{"model", job.model.value_or(model.id())},
                    {"task", model.task()},
                    {"source_script", model.source_script()},
                    {"input", shaped(job.inputs)},
                    {"output", shaped(outputs)}};
  if (std::ranges::count(truncated, OrderedJson(true)) > 0) reply["truncated"] = shaped(truncated);
  if (std::ranges::count(loops, OrderedJson(true)) > 0) reply["loops"] = shaped(loops);
  if (job.has_confidence)
    reply.update({{"confidence", shaped(confidences)}, {"spans", shaped(spans)}});
  if (job.options.n_best > 1) reply["n_best"] = shaped(n_best);
  return dump_json(reply);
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
  for (const auto& [start, end, source, confidence] : result.spans) {
    spans.push_back({{"text", result.output.substr(start, end - start)},
                     {"source", name_of(source)},
                     {"confidence", confidence}});
  }
  return spans;
}

}  // namespace imf
