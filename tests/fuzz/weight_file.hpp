#pragma once

#include "imf/common.hpp"
#include "input_file.hpp"
#include "tensors/stored_tensor.hpp"

/// Parses the bytes as a weight file, and reads every small tensor. Only InputError may come out.
inline int fuzz_weight_file(imf::StoredTensors (*parse)(const imf::fs::path&),
                            const std::uint8_t* data, std::size_t size) {
  try {
    for (const auto& [name, tensor] : parse(input_file(data, size))) {
      // The exporter asks only for shapes that its config allows.
      const auto& shape = tensor.shape;
      const auto is_small = [](std::int64_t length) { return length > 0 && length <= 256; };
      if (shape.empty() || shape.size() > 2 || !is_small(shape.front()) || !is_small(shape.back()))
        continue;
      tensor.require(shape);
      std::ignore = tensor.read();
    }
  } catch (const imf::InputError&) {
    return 0;
  }
  return 0;
}
