// Errors, progress and precisions, which the rest of the API shares.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#define IMF_API __attribute__((visibility("default")))

namespace imf {

/// The base of every error that the library throws. Errors, warnings and failures name an option
/// between backticks, as in `max_len` or `head=untied`, under the name of its field or registry
/// key.
class IMF_API Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
  /// `what()` is "file: cause". `option` is needed only if `cause` does not name it.
  Error(const std::string& file, const std::string& cause, std::string_view option = {});

  /// The file, folder, zip member or URL at fault; empty if there is none.
  [[nodiscard]] std::string file() const;
  /// What is wrong, and how to fix it.
  [[nodiscard]] std::string cause() const;
  /// The name of the option that fixes the error; empty if no option does.
  [[nodiscard]] std::string option() const;

 private:
  std::size_t file_length_ = 0, cause_start_ = 0;
  std::shared_ptr<const std::string> option_;  // Shared, so that copying an error cannot throw.
};

/// An option is out of range, or contradicts another.
class IMF_API UsageError : public Error {
 public:
  using Error::Error;
};

/// A file or a text is wrong. The same call will fail again.
class IMF_API InputError : public Error {
 public:
  using Error::Error;
};

/// The zip is valid, but the native engine runs only graphs that imf wrote. `imf export OLD.zip`
/// converts the zip.
class IMF_API ForeignZipError : public InputError {
 public:
  using InputError::InputError;
};

/// The disk or the network failed. The same call may succeed later.
class IMF_API IoError : public Error {
 public:
  using Error::Error;
};

/// A callback that is called with the progress of long work, always on the thread that called the
/// library. `total` is 0 when unknown. An exception that it throws cancels the work and reaches the
/// caller.
using Progress =
    std::function<void(std::string_view stage, std::uint64_t done, std::uint64_t total)>;

/// The progress stage while imf waits for a server's rate limit to end, which may take minutes. The
/// stage counts seconds, and is reported once with `done` at 0.
inline constexpr std::string_view kRateLimitStage = "waiting out a rate limit";

enum class Precision : std::uint8_t { fp32, fp16, int8, int4 };

IMF_API std::string to_string(Precision precision);
/// Throws UsageError for an unknown name.
IMF_API Precision parse_precision(std::string_view name);

IMF_API std::string version();

}  // namespace imf
