// Registries, the index, publishing and the provenance of metrics.
#include "present/present.hpp"
#include "results.hpp"

namespace imf::python {
namespace {

nb::object built_model(const BuiltModel& model) {
  const auto spelled = [](const std::string& message) {
    return text_or_none(with_keywords(present::with_registry_keys(message)));
  };
  return result_class("BuiltModel")(
      "name"_a = text(model.name), "status"_a = to_string(model.status),
      "precisions"_a = list_of(model.precisions, [](Precision one) { return to_string(one); }),
      "error"_a = spelled(model.error), "warnings"_a = list_of(model.warnings, spelled),
      "search"_a = search_result(model.search));
}

nb::object build_registry(const nb::kwargs& given) {
  const BuildOptions options{.registry = need<Path>(given, "registry"),
                             .out = out_of(given),
                             .models = get<std::vector<std::string>>(given, "models"),
                             .shard = shard_of(given),
                             .dry_run = get(given, "dry_run", false),
                             .threads = get(given, "threads", 0),
                             .progress = progress_of(given)};
  nb::dict models;
  for (const BuiltModel& model : without_gil([&] { return build(options); }))
    models[text(model.name)] = built_model(model);
  return result_class("Build")("models"_a = models);
}

nb::object index_folder(const nb::kwargs& given) {
  const IndexOptions options{.folder = need<Path>(given, "folder"),
                             .base_url = get<std::string>(given, "base_url"),
                             .progress = progress_of(given),
                             .url = get<std::string>(given, "url")};
  const IndexResult result = without_gil([&] { return write_index(options); });
  warn(result.warnings);
  return result_class("Index")("path"_a = result.path, "keys"_a = list_of(result.keys, text));
}

nb::object publish_folder(const nb::kwargs& given) {
  const PublishOptions options{.folder = need<Path>(given, "folder"),
                               .github = get<std::string>(given, "github"),
                               .hub = get<std::string>(given, "hub"),
                               .dry_run = get(given, "dry_run", false),
                               .progress = progress_of(given)};
  const PublishResult result = without_gil([&] { return publish(options); });
  warn(result.warnings);
  nb::dict files;
  for (const PublishedFile& file : result.files) files[text(file.url)] = to_string(file.status);
  return result_class("Publication")("files"_a = files,
                                     "indexes"_a = list_of(result.indexes, text));
}

nb::object trace_metrics(const nb::kwargs& given) {
  const MetricsOptions usual;
  const MetricsOptions options{.mapping = get(given, "mapping", usual.mapping),
                               .base_url = get(given, "base_url", usual.base_url),
                               .progress = progress_of(given)};
  const MetricsResult result = without_gil([&] { return check_metrics(options); });
  return result_class("MetricsCheck")("models"_a = result.models,
                                      "failures"_a = messages(result.failures));
}

}  // namespace

void bind_release(nb::module_& module) {
  module.def("build", build_registry);
  module.def("index", index_folder);
  module.def("publish", publish_folder);
  module.def("metrics", trace_metrics);
}

}  // namespace imf::python
