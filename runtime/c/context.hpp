// Runs one call of the C interface at a time, and lets no exception escape.
#pragma once

#include <atomic>
#include <functional>
#include <string>

#include "imf.h"
#include "imf/model.hpp"

namespace imf {

class Context {
 public:
  /// Runs `work`, and keeps its result or its error.
  imf_status run(const std::function<std::string()>& work) noexcept;
  [[nodiscard]] bool is_busy() const { return is_busy_; }
  [[nodiscard]] const std::string& result() const { return result_; }
  [[nodiscard]] const std::string& error() const { return error_; }

  void cancel() { is_cancelled_ = true; }
  /// Throws if the context has been cancelled.
  void check() const;
  /// These adapt the user's callbacks for the library's options, and throw to cancel.
  [[nodiscard]] Progress progress() const;
  [[nodiscard]] TokenCallback token_callback() const;
  [[nodiscard]] MarginCallback margin_callback() const;

  // These change only inside `run`.
  imf_token_callback on_token = nullptr;
  imf_margin_callback on_margin = nullptr;
  imf_progress_callback on_progress = nullptr;
  void *token_user = nullptr, *margin_user = nullptr, *progress_user = nullptr;

 private:
  imf_status fail(imf_status status, const std::exception& error) noexcept;

  std::atomic<bool> is_busy_ = false, is_cancelled_ = false;
  std::string result_, error_;
};

}  // namespace imf
