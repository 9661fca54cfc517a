#pragma once

namespace imf {

/// While a ForkDelay lives, a `fork` on another thread waits. It guards calls into a library that
/// takes locks, which a child would find held forever. ForkDelays must not nest.
class ForkDelay {
 public:
  ForkDelay();
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
};

}  // namespace imf
