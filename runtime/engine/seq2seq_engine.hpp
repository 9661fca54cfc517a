// An encoder and a decoder with a KV cache, on the kernels.
#pragma once

#include <memory>
#include <string>

#include "engine/engine.hpp"
#include "engine/weights.hpp"

namespace imf::native {

std::shared_ptr<const Engine> make_seq2seq_engine(std::string name, Weights weights,
                                                  const Kernels& kernels, int threads);

}  // namespace imf::native
