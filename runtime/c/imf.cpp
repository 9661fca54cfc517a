#include "imf.h"

#include "api/json_options.hpp"
#include "api/loaded_model.hpp"
#include "base/errors.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "base/text.hpp"
#include "c/context.hpp"
#include "c/handles.hpp"
#include "c/lookup.hpp"
#include "engine/native_engine.hpp"

namespace imf {
namespace {

/// `work` takes the context, and returns the result.
template <typename Work>
imf_status in_context(const imf_context* handle, const Work& work) noexcept {
  const std::shared_ptr<Context> context = find_handle<Context>(handle);
  if (!context) return IMF_USAGE_ERROR;
  return context->run([&]() -> std::string { return work(*context); });
}

template <typename Pointer>
Pointer given(Pointer pointer, std::string_view name) {
  if (pointer == nullptr) throw UsageError(fmt::format("the argument \"{}\" is null", name));
  return pointer;
}

std::string_view given_bytes(const void* start, std::size_t length, std::string_view name) {
  if (length == 0) return {};
  return {static_cast<const char*>(given(start, name)), length};
}

std::shared_ptr<const Model> given_model(const imf_model* handle) {
  std::shared_ptr<const Model> model = find_handle<const Model>(given(handle, "model"));
  if (!model) throw UsageError("the model has been closed, or is no model; open it again");
  return model;
}

Json given_options(const char* json) {
  return json != nullptr ? parse_json_object(json, "the options") : Json::object();
}

/// `load` is called with the model's options and the engine's options.
template <typename Load>
imf_status open_with(imf_context* handle, const char* json, imf_model** model, const Load& load,
                     std::initializer_list<std::string_view> own_keys = {}) {
  if (model != nullptr) *model = nullptr;
  return in_context(handle, [&](const Context& context) {
    given(model, "model");
    const ModelOptions options = model_options_in(given_options(json), own_keys);
    const NativeOptions native{.threads = engine_threads(options.threads),
                               .progress = context.progress(),
                               .verifies_kv_graph = false};
    *model =
        static_cast<imf_model*>(add_handle(std::make_shared<const Model>(load(options, native))));
    return "";
  });
}

Model model_in(std::unique_ptr<const ZipReader> zip, const ModelOptions& options,
               const NativeOptions& native) {
  const Archive archive(std::move(zip));
  return make_model(archive, options, [&] { return load_native_engine(archive, native); });
}

/// `digest` is the expected SHA-256 of the whole stream, or empty.
StreamedModel verified_stream(const std::string& name, const ByteSource& source,
                              const std::string& digest, const NativeOptions& native) {
  if (digest.empty()) return stream_native_engine(name, source, native);
  Sha256 hash;
  const auto hashing = [&](std::span<char> out) {
    const std::size_t count = source(out);
    hash.update({out.data(), count});
    return count;
  };
  StreamedModel streamed = stream_native_engine(name, hashing, native);
  if (const std::string actual = hash.hex(); actual != digest) {
    refuse(name, "has sha256 {}, but should have {}; check the index, or publish the zip again",
           actual, excerpt(digest));
  }
  return streamed;
}

void watch(TranslateOptions& options, const Context& context) {
  options.progress = context.progress();
  options.on_token = context.token_callback();
  options.on_margin = context.margin_callback();
}

}  // namespace
}  // namespace imf

using namespace imf;

int imf_abi_version() { return IMF_ABI_VERSION; }

const char* imf_version() { return IMF_VERSION; }

imf_context* imf_context_new() try {
  return static_cast<imf_context*>(add_handle(std::make_shared<Context>()));
} catch (const std::bad_alloc&) {
  return nullptr;
}

void imf_context_free(imf_context* context) {
  if (imf_cancel(context) == IMF_OK) remove_handle(context);
}

const char* imf_result(const imf_context* context, size_t* length) {
  const std::shared_ptr<Context> found = find_handle<Context>(context);
  const bool has_one = found && !found->is_busy();
  if (length != nullptr) *length = has_one ? found->result().size() : 0;
  return has_one ? found->result().c_str() : "";
}

const char* imf_error(const imf_context* context) {
  const std::shared_ptr<Context> found = find_handle<Context>(context);
  if (!found) return "the context is null or has been freed; make one with imf_context_new";
  if (found->is_busy()) return "the context is in use by another call; give each call its own";
  return found->error().c_str();
}

imf_status imf_cancel(imf_context* context) {
  const std::shared_ptr<Context> found = find_handle<Context>(context);
  if (found) found->cancel();
  return found ? IMF_OK : IMF_USAGE_ERROR;
}

imf_status imf_on_token(imf_context* context, imf_token_callback callback, void* user) {
  return in_context(context, [&](Context& own) {
    own.on_token = callback;
    own.token_user = user;
    return "";
  });
}

imf_status imf_on_margin(imf_context* context, imf_margin_callback callback, void* user) {
  return in_context(context, [&](Context& own) {
    own.on_margin = callback;
    own.margin_user = user;
    return "";
  });
}

imf_status imf_on_progress(imf_context* context, imf_progress_callback callback, void* user) {
  return in_context(context, [&](Context& own) {
    own.on_progress = callback;
    own.progress_user = user;
    return "";
  });
}

imf_status imf_open_file(imf_context* context, const char* path, const char* options,
                         imf_model** model) {
  return open_with(
      context, options, model, [&](const ModelOptions& own, const NativeOptions& native) {
        return model_in(std::make_unique<const ZipReader>(given(path, "path")), own, native);
      });
}

imf_status imf_open_memory(imf_context* context, const void* bytes, size_t length,
                           const char* options, imf_model** model) {
  return open_with(
      context, options, model, [&](const ModelOptions& own, const NativeOptions& native) {
        return model_in(
            std::make_unique<const ZipReader>("the zip", given_bytes(bytes, length, "bytes")), own,
            native);
      });
}

imf_status imf_open_stream(imf_context* context, imf_read_callback read, void* user,
                           const char* options, imf_model** model) {
  const auto load = [&](const ModelOptions& own, const NativeOptions& native) {
    const Json keys = given_options(options);
    const std::string name = optional_text(keys, "name", "the zip");
    const auto source = [&, read = given(read, "read"),
                         context = find_handle<Context>(context)](std::span<char> out) {
      if (context) context->check();
      const std::ptrdiff_t count = read(user, out.data(), out.size());
      if (count < 0) throw IoError(name, "its read callback failed");
      if (std::cmp_greater(count, out.size()))
        throw UsageError("the read callback returned more bytes than it had room for");
      return static_cast<std::size_t>(count);
    };
    const StreamedModel streamed =
        verified_stream(name, source, ascii_lower(optional_text(keys, "sha256", "")), native);
    return make_model(streamed.manifest, own, [&] { return streamed.engine; });
  };
  return open_with(context, options, model, load, {"name", "sha256"});
}

void imf_close(imf_model* model) {
  if (find_handle<const Model>(model)) remove_handle(model);
}

imf_status imf_describe(imf_context* context, const imf_model* model) {
  return in_context(context,
                    [&](const Context&) { return dump_json(model_json(*given_model(model))); });
}

imf_status imf_translate(imf_context* context, const imf_model* model, const char* text,
                         size_t length, const char* options) {
  return in_context(context, [&](const Context& own) {
    const std::shared_ptr<const Model> open = given_model(model);
    TranslateOptions decoding = decoding_options_in(given_options(options), {});
    if (decoding.n_best > 1)
      throw UsageError("`n_best` gives several answers, so it needs imf_infer");
    decoding.tokens = decoding.spans = false;
    watch(decoding, own);
    return open->translate(given_bytes(text, length, "text"), decoding).output;
  });
}

imf_status imf_infer(imf_context* context, const imf_model* model, const char* request,
                     size_t length) {
  return in_context(context, [&](const Context& own) {
    const std::shared_ptr<const Model> open = given_model(model);
    Job job = parse_job(given_bytes(request, length, "request"), "the request");
    if (job.model && job.model != open->id()) {
      throw UsageError(fmt::format(R"("model" is '{}', but this model is {}; leave it out)",
                                   excerpt(*job.model), excerpt(open->id())));
    }
    watch(job.options, own);
    TranslationStream stream = open->stream(job.options);
    return answer_job(*open, stream, job);
  });
}

imf_status imf_find_model(imf_context* context, const char* index, size_t length,
                          const char* options) {
  return in_context(context, [&](const Context&) {
    return look_up_model(given_bytes(index, length, "index"), given_options(options));
  });
}
