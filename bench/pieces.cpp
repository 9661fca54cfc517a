// Prints the pieces that imf's text handling gives a model, so that the race's peers get the same.
// Usage: imf_pieces ZIP < a JSON list of lines
#include <iostream>

#include "api/loaded_model.hpp"
#include "base/json.hpp"
#include "engine/native_engine.hpp"
#include "package/package.hpp"

namespace imf {
namespace {

class RecordingEngine final : public Engine {
 public:
  explicit RecordingEngine(std::shared_ptr<const Engine> engine) : engine_(std::move(engine)) {}

  [[nodiscard]] const EngineTraits& traits() const override { return engine_->traits(); }
  [[nodiscard]] std::size_t batch_limit(std::size_t source, std::size_t output) const override {
    return engine_->batch_limit(source, output);
  }
  [[nodiscard]] Sequences encode(std::span<const Tokens> rows, Meter& meter) const override {
    for (const Tokens& row : rows)
      pieces.push_back(detokenize(std::span(row).first(row.size() - 1)));
    return engine_->encode(rows, meter);
  }
  [[nodiscard]] std::vector<Logits> decode(std::span<const Feed> feeds,
                                           Meter& meter) const override {
    return engine_->decode(feeds, meter);
  }

  mutable std::vector<std::string> pieces;

 private:
  std::shared_ptr<const Engine> engine_;
};

}  // namespace
}  // namespace imf

int main(int argc, char** argv) try {
  using namespace imf;
  const Package package(std::vector<std::string>(argv, argv + argc).at(1));
  auto engine = std::make_shared<RecordingEngine>(
      load_native_engine(package, {.threads = engine_threads(0)}));
  std::ignore = make_model(package, {}, [&] {
                  return engine;
                }).translate_batch(Json::parse(std::cin).get<std::vector<std::string>>());
  std::cout << Json(engine->pieces);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
