// Prints the logits of the reference, or for a zip of the native engine, for the Python tests to
// hold against PyTorch. Usage: imf_logits CHECKPOINT_OR_ZIP [no-input-eos], with JSON [[input ids,
// fed ids]...] on stdin. A plane model is fed its planes, and takes its backbone as the second
// argument.
#include <iostream>

#include "base/json.hpp"
#include "engine/classifier.hpp"
#include "engine/native_engine.hpp"
#include "package/package.hpp"
#include "reference/reference.hpp"
#include "source/open.hpp"

namespace {

imf::CheckpointSource source_of(const std::string& model, const std::string& option) {
  if (option == "no-input-eos") return {.location = model, .input_eos = false};
  return {.location = model, .base = option};
}

}  // namespace

int main(int argc, char** argv) try {
  using namespace imf;
  const fs::path model = argv[1];
  const auto weights = model.extension() == ".zip"
                           ? nullptr
                           : open_weights(source_of(model, argc < 3 ? "" : argv[2]), 0, {});
  const auto engine = weights ? load_reference(*weights, 2, {})
                              : load_native_engine(Package(model), {.threads = 2});
  const auto rows = Json::parse(std::cin).get<std::vector<std::pair<Tokens, Tokens>>>();
  std::vector<Tokens> inputs;
  inputs.reserve(rows.size());
  for (const auto& [input, fed] : rows) inputs.push_back(input);
  Meter meter;
  const Sequences sequences = engine->encode(inputs, meter);

  // One token, then two, then the rest, all rows together, so that the cache is tested too.
  std::vector<std::vector<std::vector<float>>> logits(rows.size());
  const bool is_plane = dynamic_cast<const Classifier*>(engine.get()) != nullptr;
  for (const std::size_t end : is_plane ? Tokens{1 << 20} : Tokens{1, 3, 1 << 20}) {
    std::vector<std::size_t> open;
    std::vector<Feed> feeds;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Tokens& fed = rows[i].second;
      if (sequences[i]->length() == fed.size()) continue;
      open.push_back(i);
      feeds.push_back(
          {sequences[i].get(),
           {fed.begin() + sequences[i]->length(), fed.begin() + std::min(end, fed.size())}});
    }
    for (auto row = open.begin(); const Logits& own : engine->decode(feeds, meter)) {
      for (std::size_t at = 0; at < own.size(); ++at)
        logits[*row].emplace_back(own[at].begin(), own[at].end());
      ++row;
    }
  }
  std::cout << Json(logits);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
