// A C++ object as a libzip source, with exceptions carried across libzip's C frames.
#pragma once

#include <zip.h>

#include <exception>
#include <new>

namespace imf {

class ZipSource {
 public:
  ZipSource() { zip_error_init(&error_); }
  ZipSource(const ZipSource&) = delete;
  ZipSource& operator=(const ZipSource&) = delete;
  virtual ~ZipSource() = default;

  /// A new libzip source that calls this object, which must outlive it.
  zip_source_t* create() {
    zip_source_t* source = zip_source_function_create(&ZipSource::callback, this, &error_);
    if (source == nullptr) throw std::bad_alloc();
    return source;
  }

  /// Throws what `handle` threw, if anything. Call it after libzip reports a failure.
  void rethrow() const {
    if (thrown_) std::rethrow_exception(thrown_);
  }

 protected:
  virtual zip_int64_t handle(zip_source_cmd_t command, void* data, zip_uint64_t length) = 0;
  zip_error_t* error() { return &error_; }

 private:
  static zip_int64_t callback(void* self, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) {
    auto& source = *static_cast<ZipSource*>(self);
    if (command == ZIP_SOURCE_ERROR) return zip_error_to_data(&source.error_, data, length);
    try {
      return source.handle(command, data, length);
    } catch (...) {
      if (!source.thrown_) source.thrown_ = std::current_exception();
      zip_error_set(&source.error_, ZIP_ER_CANCELLED, 0);
      return -1;
    }
  }

  zip_error_t error_{};
  std::exception_ptr thrown_;
};

}  // namespace imf
