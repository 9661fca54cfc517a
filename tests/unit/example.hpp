// The example model, for tests of the public API from end to end.
#pragma once

#include <fmt/format.h>

#include <map>

#include "helpers.hpp"
#include "imf/imf.hpp"

namespace imf {

class WithExample : public InFolder {
 protected:
  fs::path export_example(Precision precision, const GateOptions& gate = {}) {
    return export_model({.checkpoint = {.location = IMF_EXAMPLE "/checkpoint"},
                         .out = folder_ / "out",
                         .metadata = IMF_EXAMPLE "/metadata.yaml",
                         .precisions = {precision},
                         .gate = gate})
        .zips[0]
        .path;
  }

  /// Words of three letters, on which a gate takes half the time.
  fs::path short_pairs() {
    const std::map<std::string, char> consonants{{"б", 'b'}, {"в", 'v'}, {"д", 'd'}, {"з", 'z'},
                                                 {"к", 'k'}, {"л", 'l'}, {"м", 'm'}, {"н", 'n'},
                                                 {"п", 'p'}, {"р", 'r'}, {"с", 's'}, {"т", 't'}},
        vowels{{"а", 'a'}, {"и", 'i'}, {"о", 'o'}, {"у", 'u'}};
    std::string rows = "input,target\n";
    for (const auto& [a, x] : consonants) {
      for (const auto& [b, y] : vowels)
        for (const auto& [c, z] : consonants)
          rows += fmt::format("{}{}{},{}{}{}\n", a, b, c, x, y, z);
    }
    return put("pairs.csv", rows);
  }

  GateOptions gate_{.test_data = {.paths = {short_pairs()}}, .limit = 500};
};

}  // namespace imf
