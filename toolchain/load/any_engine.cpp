#include "load/any_engine.hpp"

#include "catalog/resolve.hpp"
#include "engine/native_engine.hpp"
#include "onnx/onnx_engine.hpp"

namespace imf {
namespace {

std::shared_ptr<const Engine> load_engine(const Package& package, ModelOptions options) {
  options.threads = engine_threads(options.threads);
  const bool is_native =
      options.engine == EngineChoice::native ||
      (options.engine == EngineChoice::automatic && options.decoder == Decoder::automatic &&
       native_obstacle(package).empty());
  if (!is_native) return load_onnx_engine(package, options);
  try {
    return load_native_engine(package, {.threads = options.threads, .progress = options.progress});
  } catch (const ForeignZipError& error) {
    throw ForeignZipError(error.file(), error.cause() + ", or use `engine=onnx`");
  }
}

Model open_model(const std::string& path_or_id, const ModelOptions& options) {
  if (options.engine == EngineChoice::native && options.decoder != Decoder::automatic)
    throw UsageError("`decoder` chooses a graph, and `engine=native` runs none; leave one out");
  const ResolvedModel resolved = resolve_model(path_or_id, options.index, options.progress);
  const Package package(resolved.path);
  package.metadata().kind->refuse_foreign(package.name(),
                                          {{"decoder", options.decoder != Decoder::automatic}});
  return make_model(package, options, engine_loader(package, options), resolved.warnings);
}

}  // namespace

EngineLoader engine_loader(const Package& package, const ModelOptions& options) {
  return [&package, options] { return load_engine(package, options); };
}

Model::Model(const std::string& path_or_id, const ModelOptions& options)
    : Model(open_model(path_or_id, options)) {}

}  // namespace imf
