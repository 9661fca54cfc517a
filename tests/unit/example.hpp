// The example model, for tests of the public API from end to end.
#pragma once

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

  GateOptions gate_{.test_data = {.path = IMF_EXAMPLE "/test.jsonl"}, .limit = 500};
};

}  // namespace imf
