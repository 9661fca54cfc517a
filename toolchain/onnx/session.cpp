#include "onnx/session.hpp"

#include <onnxruntime_cxx_api.h>

#include <mutex>

#include "base/errors.hpp"
#include "base/process.hpp"
#include "base/text.hpp"
#include "engine/engine.hpp"
#include "system/fork.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

// Never destroyed, since a model may outlive the program's statics. The library does not print, so
// the log is dropped. Errors reach us as exceptions.
const Ort::Env& runtime() {
  static const auto* const env = new Ort::Env(
      ORT_LOGGING_LEVEL_FATAL, "imf",
      [](void*, OrtLoggingLevel, const char*, const char*, const char*, const char*) {}, nullptr);
  return *env;
}

[[noreturn]] void fail(const std::string& name, std::string_view action,
                       const Ort::Exception& error) {
  const std::string_view cause = error.what();
  if (cause.find("bad_alloc") != std::string_view::npos ||
      cause.find("Failed to allocate") != std::string_view::npos) {
    fail_for_memory(name);
  }
  refuse(name, "ONNX Runtime cannot {} it ({}); check the zip with imf validate", action,
         repair_utf8(trim(cause.substr(0, 600))));
}

Session::Port describe(const std::string& graph, std::string port, const Ort::TypeInfo& type) {
  if (type.GetONNXType() != ONNX_TYPE_TENSOR) refuse(graph, "{} is not a tensor", excerpt(port));
  const auto tensor = type.GetTensorTypeAndShapeInfo();
  if (tensor.GetElementType() == ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16) {
    refuse(graph,
           "has the fp16 input or output {}, but IMF runtimes feed fp32; re-export the model",
           excerpt(port));
  }
  return {.name = std::move(port), .shape = tensor.GetShape()};
}

std::vector<const char*> names_of(const std::vector<Session::Port>& ports) {
  std::vector<const char*> names;
  names.reserve(ports.size());
  for (const Session::Port& port : ports) names.push_back(port.name.c_str());
  return names;
}

}  // namespace

Shape shape_of(const Tensor& tensor) { return tensor->GetTensorTypeAndShapeInfo().GetShape(); }

std::span<const float> floats_of(const Tensor& tensor) {
  return {tensor->GetTensorData<float>(), tensor->GetTensorTypeAndShapeInfo().GetElementCount()};
}

template <typename T>
std::pair<Tensor, T*> new_tensor(const Shape& shape) {
  auto value = std::make_shared<Ort::Value>(
      Ort::Value::CreateTensor<T>(Ort::AllocatorWithDefaultOptions(), shape.data(), shape.size()));
  return {value, value->template GetTensorMutableData<T>()};
}

template std::pair<Tensor, float*> new_tensor(const Shape&);
template std::pair<Tensor, std::int64_t*> new_tensor(const Shape&);

Tensor borrowed_tensor(std::string_view bytes, int type, const Shape& shape,
                       std::shared_ptr<const void> owner) {
  const auto place = Ort::MemoryInfo::CreateCpu(OrtDeviceAllocator, OrtMemTypeDefault);
  return {new Ort::Value(Ort::Value::CreateTensor(place, const_cast<char*>(bytes.data()),
                                                  bytes.size(), shape.data(), shape.size(),
                                                  static_cast<ONNXTensorElementDataType>(type))),
          [owner = std::move(owner)](const Ort::Value* value) { delete value; }};
}

Session::Session(std::string name, const std::string& graph, int threads, LentWeights lent)
    : name_(std::move(name)), graph_bytes_(graph.size()), lent_(std::move(lent)) {
  try {
    const Ort::Env& env = runtime();
    Ort::SessionOptions options;
    // Every step has new shapes, so planned layouts would only pile up unused.
    options.DisableMemPattern();
    options.SetIntraOpNumThreads(threads);
    // Threads would spin long after each run. Only a session's own pool can be told to stop.
    options.AddConfigEntry("session.force_spinning_stop", "1");
    session_ = {new Ort::Session(env, graph.data(), graph.size(), options), {process_id()}};
    for (std::size_t i = 0; const std::string& input : session_->GetInputNames()) {
      if (!lent_.contains(input))
        inputs_.push_back(describe(name_, input, session_->GetInputTypeInfo(i)));
      ++i;
    }
    for (const std::string& output : session_->GetOutputNames()) {
      outputs_.push_back(describe(name_, output, session_->GetOutputTypeInfo(outputs_.size())));
    }
  } catch (const Ort::Exception& error) {
    fail(name_, "load", error);
  }
}

void Session::Releaser::operator()(Ort::Session* session) const {
  if (process_id() == owner) delete session;
}

std::string Session::property(const char* key) const {
  const auto value = session_->GetModelMetadata().LookupCustomMetadataMapAllocated(
      key, Ort::AllocatorWithDefaultOptions());
  return value ? value.get() : "";
}

std::vector<Tensor> Session::run(const std::vector<Tensor>& inputs, Scratch scratch) const {
  std::vector<const OrtValue*> fed;
  fed.reserve(inputs.size());
  for (const Tensor& input : inputs) fed.push_back(*input);
  std::vector<const char*> fed_names = names_of(inputs_);
  for (const auto& [name, weights] : lent_) {
    fed_names.push_back(name.c_str());
    fed.push_back(*weights);
  }
  std::vector<OrtValue*> fetched(outputs_.size());
  try {
    Ort::RunOptions options(nullptr);
    if (scratch == Scratch::give_back) {
      options = Ort::RunOptions();
      options.AddConfigEntry("memory.enable_memory_arena_shrinkage", "cpu:0");
    }
    const ForkDelay delay;
    // Runs that give their memory back take turns, so that their memory never adds up.
    static std::mutex large_run;
    std::unique_lock turn(large_run, std::defer_lock);
    if (scratch == Scratch::give_back) turn.lock();
    Ort::ThrowOnError(Ort::GetApi().Run(*session_, options, fed_names.data(), fed.data(),
                                        fed.size(), names_of(outputs_).data(), fetched.size(),
                                        fetched.data()));
  } catch (const Ort::Exception& error) {
    fail(name_, "run", error);
  }
  std::vector<Tensor> results;
  results.reserve(fetched.size());
  for (OrtValue* value : fetched) {
    results.emplace_back(new Ort::Value(value), [](const Ort::Value* result) {
      // The tensor's memory goes back to the session's arena, which has a lock.
      const ForkDelay delay;
      delete result;
    });
  }
  for (const Tensor& result : results) {
    if (result->GetTensorTypeAndShapeInfo().GetElementType() !=
        ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT) {
      refuse(name_, "has an output that is not fp32; check the zip with imf validate");
    }
  }
  return results;
}

}  // namespace imf
