// Pipes, terminals and the standard streams, which may keep a reader or a writer waiting.
#pragma once

#include "base/file.hpp"

namespace imf {

/// Whether bytes for `path` must be appended to something that is open, and not renamed into place:
/// "-", a pipe, a device, /dev/fd/N, or the file that standard output or error goes to.
bool is_stream(const fs::path& path);
/// Whether both are one regular file, under any names. "-" is standard output or input.
bool would_overwrite(const fs::path& output, const fs::path& input);
void append_to_stream(const fs::path& path, const InputFile& contents, const Tick& tick);

/// A file or a pipe, read from its start. "-" is standard input.
class InputStream {
 public:
  explicit InputStream(const fs::path& path);

  [[nodiscard]] const std::string& name() const { return name_; }
  /// Whether `read` would return without waiting.
  [[nodiscard]] bool is_ready() const;
  /// Waits until `is_ready`.
  void wait(const Tick& tick) const;
  /// The next bytes. Empty at the end.
  std::string read();

 private:
  std::string name_;
  Descriptor fd_;
};

}  // namespace imf
