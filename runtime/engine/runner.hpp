// What a native engine holds: its weights, its threads, and the memory of its forward passes.
#pragma once

#include <atomic>
#include <memory>

#include "engine/pass.hpp"

namespace imf::native {

class Runner {
 public:
  Runner(Weights weights, const Kernels& kernels, int threads)
      : weights_(std::move(weights)), kernels_(kernels), threads_(threads) {}
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;
  ~Runner() { delete spare_.load(); }

  [[nodiscard]] const Weights& weights() const { return weights_; }

  /// No lock is held, since the meter's callback may itself use the engine, or fork.
  template <typename Work>
  void with_pass(bool keeps_memory, Meter& meter, const Work& work) const {
    std::unique_ptr<Workspace> workspace(spare_.exchange(nullptr));
    if (!workspace) workspace = std::make_unique<Workspace>();
    Pass pass(weights_, Operations(kernels_, threads_, *workspace, meter), *workspace);
    work(pass);
    if (keeps_memory) workspace.reset(spare_.exchange(workspace.release()));
  }

 private:
  Weights weights_;
  const Kernels& kernels_;
  mutable ThreadPool threads_;
  mutable std::atomic<Workspace*> spare_ = nullptr;
};

}  // namespace imf::native
