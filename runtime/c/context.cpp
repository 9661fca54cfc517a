#include "c/context.hpp"

#include "base/meter.hpp"
#include "front_end/job.hpp"
#include "unicode/utf8.hpp"

namespace imf {

imf_status Context::run(const std::function<std::string()>& work) noexcept {
  if (is_busy_.exchange(true)) return IMF_USAGE_ERROR;
  // The previous result is kept until the call ends, since it may be this call's input.
  std::string result;
  imf_status status = IMF_OK;
  error_.clear();
  try {
    check();
    result = work();
  } catch (const Meter::Cancelled& error) {
    status = fail(IMF_CANCELLED, error);
  } catch (const UsageError& error) {
    status = fail(IMF_USAGE_ERROR, error);
  } catch (const ForeignZipError& error) {
    status = fail(IMF_FOREIGN_ZIP, error);
  } catch (const InputError& error) {
    status = fail(IMF_INPUT_ERROR, error);
  } catch (const IoError& error) {
    status = fail(IMF_IO_ERROR, error);
  } catch (const std::bad_alloc&) {
    error_ = "out of memory";  // A string this short needs no allocation.
    status = IMF_IO_ERROR;
  } catch (const std::exception& error) {
    status = fail(IMF_INTERNAL_ERROR, error);
  } catch (...) {
    error_ = "unknown error";
    status = IMF_INTERNAL_ERROR;
  }
  result_ = std::move(result);
  is_busy_ = false;
  return status;
}

imf_status Context::fail(imf_status status, const std::exception& error) noexcept {
  try {
    // Only the cause has its option names rewritten, since a file's name may hold backticks.
    const auto* own = dynamic_cast<const Error*>(&error);
    const std::string file = own != nullptr && !own->file().empty() ? own->file() + ": " : "";
    error_ = repair_utf8(file + (own != nullptr ? with_json_keys(own->cause()) : error.what()));
  } catch (const std::exception&) {
    error_ = "out of memory";
  }
  return status;
}

void Context::check() const {
  if (is_cancelled_) throw Meter::Cancelled();
}

Progress Context::progress() const {
  return [this](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    check();
    if (on_progress != nullptr &&
        on_progress(progress_user, std::string(stage).c_str(), done, total) != 0)
      throw Meter::Cancelled();
  };
}

TokenCallback Context::token_callback() const {
  if (on_token == nullptr) return {};
  return [this](std::size_t text, int token) {
    check();
    if (on_token(token_user, text, token) != 0) throw Meter::Cancelled();
  };
}

MarginCallback Context::margin_callback() const {
  if (on_margin == nullptr) return {};
  return [this](std::size_t text, float margin) {
    if (on_margin(margin_user, text, margin) != 0) throw Meter::Cancelled();
  };
}

}  // namespace imf
