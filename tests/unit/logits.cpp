// Prints the C++ reference's logits, for the Python tests to hold against PyTorch.
// Usage: imf_logits CHECKPOINT [no-input-eos], with a JSON list of [input ids, fed ids] on stdin.
#include <iostream>

#include "checkpoint/open.hpp"
#include "reference/reference.hpp"
#include "support/json.hpp"

int main(int argc, char** argv) try {
  using namespace imf;
  const auto weights = open_weights({.location = argv[1], .input_eos = argc < 3}, {});
  const Reference reference(*weights, 2, {});
  const auto rows = Json::parse(std::cin).get<std::vector<std::pair<Tokens, Tokens>>>();
  std::vector<Tokens> inputs;
  inputs.reserve(rows.size());
  for (const auto& [input, fed] : rows) inputs.push_back(input);
  Meter meter;
  std::vector<Reference::Sequence> sequences = reference.encode(inputs, meter);

  // One token, then two, then the rest, all rows together, so that the cache is tested too.
  std::vector<std::vector<std::vector<float>>> logits(rows.size());
  for (const std::ptrdiff_t end : {1, 3, 1 << 20}) {
    std::vector<Reference::Sequence*> open;
    std::vector<Tokens> pieces;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const Tokens& fed = rows[i].second;
      if (sequences[i].length == std::ssize(fed)) continue;
      open.push_back(&sequences[i]);
      pieces.emplace_back(fed.begin() + sequences[i].length,
                          fed.begin() + std::min(end, std::ssize(fed)));
    }
    const std::vector<Reference::Matrix> results = reference.decode(open, pieces, meter);
    for (std::size_t i = 0; i < open.size(); ++i) {
      for (const auto& row : results[i].rowwise())
        logits[open[i] - sequences.data()].emplace_back(row.begin(), row.end());
    }
  }
  std::cout << Json(logits);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
