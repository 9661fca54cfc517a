#pragma once

namespace imf {

/// While one lives, a `fork` on another thread waits. It is for calls into a library that takes
/// locks, which a child would find held for ever. They must not nest.
class ForkDelay {
 public:
  ForkDelay();
  ~ForkDelay();
  ForkDelay(const ForkDelay&) = delete;
  ForkDelay& operator=(const ForkDelay&) = delete;
};

}  // namespace imf
