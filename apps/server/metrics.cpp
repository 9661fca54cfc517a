#include "server/metrics.hpp"

#include <fmt/format.h>

#include "server/process.hpp"

namespace imf::server {
namespace {

std::string label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char c : value) {
    if (c == '"' || c == '\\' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

/// The samples of one metric, which must stand together.
class Family {
 public:
  Family(std::string_view name, std::string_view type, std::string_view help)
      : text(fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type)), name_(name) {}

  /// `more` are further labels, each after a comma.
  void add(const std::string& model, double value, std::string_view more = "",
           std::string_view suffix = "") {
    text += fmt::format("{}{}{{{}{}}} {}\n", name_, suffix, label("model", model), more, value);
  }
  void add(const std::string& model, std::size_t count, std::string_view more = "",
           std::string_view suffix = "") {
    add(model, static_cast<double>(count), more, suffix);
  }

  std::string text;

 private:
  std::string_view name_;
};

std::string state_of(const std::vector<ServedModel>& models) {
  Family waiting("imf_waiting_rows", "gauge", "Pieces of text that wait for room in a pass.");
  Family running("imf_running_rows", "gauge", "Pieces of text that are being decoded.");
  Family memory("imf_memory_bytes", "gauge",
                "The model's weights, and an estimate of its KV cache.");
  Family reloads("imf_reloads_total", "counter", "Loads of a zip that had changed.");
  for (const ServedModel& served : models) {
    const ModelUsage usage = served.model.usage();
    waiting.add(served.name, usage.waiting_rows);
    running.add(served.name, usage.running_rows);
    memory.add(served.name, usage.weight_bytes, R"(,use="weights")");
    memory.add(served.name, usage.cache_bytes, R"(,use="kv_cache")");
    reloads.add(served.name, served.reloads, R"(,result="loaded")");
    reloads.add(served.name, served.failed_reloads, R"(,result="failed")");
  }
  std::string text = waiting.text + running.text + memory.text + reloads.text;
  if (const std::optional<std::size_t> bytes = resident_bytes()) {
    constexpr std::string_view kName = "process_resident_memory_bytes";
    text += Family(kName, "gauge", "All that the server holds in memory.").text;
    text += fmt::format("{} {}\n", kName, *bytes);
  }
  return text;
}

}  // namespace

void Metrics::count(const Outcome& outcome) {
  const std::scoped_lock lock(mutex_);
  ++requests_[{outcome.model, outcome.route, outcome.status}];
  OfModel& own = models_[outcome.model];
  own.errors += outcome.status >= 400 && outcome.status != kClientLeft ? 1 : 0;
  own.tokens.input += outcome.tokens.input;
  own.tokens.output += outcome.tokens.output;
  if (outcome.status != 200) return;
  ++own.answers;
  own.seconds += outcome.seconds;
  for (std::size_t i = 0; i < kBucketSeconds.size(); ++i)
    own.answers_within.at(i) += outcome.seconds <= kBucketSeconds.at(i) ? 1 : 0;
}

std::string Metrics::text(const std::vector<ServedModel>& models) {
  Family requests("imf_requests_total", "counter", "Requests that have ended.");
  Family errors("imf_errors_total", "counter", "Requests that were refused, or that failed.");
  Family latency("imf_request_duration_seconds", "histogram", "The time that an answer took.");
  Family tokens("imf_tokens_total", "counter", "Tokens that the model has read and written.");
  std::unique_lock lock(mutex_);
  // Series start at zero, since Prometheus shows no rate for the count that one first appears with.
  for (const ServedModel& served : models) requests_.try_emplace({served.name, "/infer", 200});
  for (const auto& [key, count] : requests_) {
    const auto& [model, route, status] = key;
    requests.add(model, count, fmt::format(R"(,route="{}",status="{}")", route, status));
  }
  errors.add("", models_[""].errors);
  for (const std::string& name : names_of(models)) {
    const OfModel& own = models_[name];
    errors.add(name, own.errors);
    for (std::size_t i = 0; i < kBucketSeconds.size(); ++i)
      latency.add(name, own.answers_within.at(i), fmt::format(R"(,le="{}")", kBucketSeconds.at(i)),
                  "_bucket");
    latency.add(name, own.answers, R"(,le="+Inf")", "_bucket");
    latency.add(name, own.seconds, "", "_sum");
    latency.add(name, own.answers, "", "_count");
    tokens.add(name, own.tokens.input, R"(,direction="input")");
    tokens.add(name, own.tokens.output, R"(,direction="output")");
  }
  lock.unlock();
  return requests.text + errors.text + latency.text + tokens.text + state_of(models);
}

}  // namespace imf::server
