#include <map>

#include "base/errors.hpp"
#include "imf/registry.hpp"
#include "net/http.hpp"
#include "package/metadata_rules.hpp"
#include "release/results_page.hpp"
#include "serial/yaml_io.hpp"
#include "system/paths.hpp"
#include "system/transcoder.hpp"

namespace imf {
namespace {

constexpr std::size_t kMaxPageBytes = 8 << 20;

struct QuotedMetric {
  std::string name;
  std::optional<double> value;  ///< Empty for one that runtimes would read as text.
  bool operator==(const QuotedMetric&) const = default;
};

std::string listed(const std::vector<QuotedMetric>& metrics) {
  std::vector<std::string> items;
  items.reserve(metrics.size());
  for (const auto& [name, value] : metrics)
    items.push_back(excerpt(name) + " " + (value ? fmt::to_string(*value) : "as text"));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

class MetricsChecker {
 public:
  explicit MetricsChecker(const MetricsOptions& options) : options_(options) {}

  void check(const std::string& id, const Yaml& entry) {
    const fs::path path =
        entry["metadata"].scalar.empty()
            ? fs::path("models") / id.substr(0, id.rfind('-')) / (id + ".metadata.yaml")
            : fs::path(entry["metadata"].scalar);
    if (!is_file(path))
      throw InputError("metadata source not found at " + path.string() +
                       "; name it with 'metadata' in the mapping");
    std::vector<QuotedMetric> quoted;
    for (const Metric& metric : parse_metadata(read_metadata_file(path)).metrics)
      quoted.push_back({metric.name, metric.value.is_quoted ? std::nullopt : metric.value.value()});
    const std::vector<QuotedMetric> published = metrics_on_page(entry);
    if (quoted == published) return;
    throw InputError(fmt::format(
        "metrics mismatch: the page has {}, and {} has {}; copy the page's, in this order",
        listed(published), path.string(), listed(quoted)));
  }

 private:
  [[nodiscard]] std::string text(const Yaml& map, const char* key) const {
    if (!map[key].is_scalar())
      refuse(options_.mapping, "line {}: '{}' is missing, or is no text; add it", map.line, key);
    return map[key].scalar;
  }

  std::vector<QuotedMetric> metrics_on_page(const Yaml& entry) {
    const std::string place =
        fmt::format("{}/{}/{}", text(entry, "repo"), text(entry, "ref"), text(entry, "path"));
    const std::string anchor = text(entry, "anchor");
    if (!entry["tables"].is_list())
      refuse(options_.mapping, "line {}: 'tables' is missing, or is no list; add it", entry.line);
    const std::string url =
        options_.base_url + (options_.base_url.ends_with('/') ? "" : "/") + url_escape(place, true);
    const ResultsSection section(url, page_at(url), anchor);
    std::vector<QuotedMetric> metrics;
    for (const Yaml& table : entry["tables"].items) {
      const std::string row = text(table, "row");
      const std::optional<std::string> column =
          table["column"].is_null() ? std::nullopt : std::optional(text(table, "column"));
      metrics.push_back(
          {table["as"].scalar.empty() ? row : table["as"].scalar, section.value(row, column)});
    }
    return metrics;
  }

  const std::string& page_at(const std::string& url) {
    if (pages_.contains(url)) return pages_.at(url);
    Meter meter(options_.progress, "reading a results page", 0);
    const Response response = http_get({.url = url}, kMaxPageBytes, meter);
    if (response.status != 200)
      refuse(url, "answers with HTTP {}; check the mapping's repo, ref and path", response.status);
    return pages_[url] = text_of_file(response.body, url);
  }

  const MetricsOptions& options_;
  std::map<std::string, std::string> pages_;
};

}  // namespace

MetricsResult check_metrics(const MetricsOptions& options) {
  const Yaml mapping = read_yaml_map(options.mapping);
  const Yaml& models = mapping["models"].is_null() ? mapping : mapping["models"];
  if (models.keys.empty()) refuse(options.mapping, "lists no models; add them by id");
  MetricsChecker checker(options);
  MetricsResult result{.models = models.keys.size(), .failures = {}};
  for (std::size_t i = 0; i < models.keys.size(); ++i) {
    // An IoError ends the run: a network that is down would fail every model alike.
    try {
      checker.check(models.keys[i].scalar, models.items[i]);
    } catch (const InputError& error) {
      result.failures.push_back(
          fmt::format("{}: {}", excerpt(models.keys[i].scalar), error.what()));
    }
  }
  return result;
}

}  // namespace imf
