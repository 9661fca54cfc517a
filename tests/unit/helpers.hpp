#pragma once

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <set>
#include <thread>

#include "base/errors.hpp"
#include "base/file.hpp"

namespace imf {

/// A test with a folder of its own.
class InFolder : public testing::Test {
 protected:
  InFolder() {
    std::string pattern = fs::temp_directory_path() / "imf-test-XXXXXX";
    folder_ = ::mkdtemp(pattern.data());
  }
  ~InFolder() override {
    std::error_code ignored;
    fs::remove_all(folder_, ignored);
  }

  fs::path put(const std::string& name, std::string_view bytes) {
    fs::path path = folder_ / name;
    std::ofstream(path, std::ios::binary) << bytes;
    return path;
  }

  fs::path folder_;
};

/// Stands in for std::jthread, which Apple's libc++ lacks.
struct JoiningThread : std::thread {
  using std::thread::thread;
  JoiningThread(JoiningThread&&) = default;
  JoiningThread& operator=(JoiningThread&&) = default;
  ~JoiningThread() {
    if (joinable()) join();
  }
};

inline std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const fs::path& path : fs::directory_iterator(folder)) names.insert(path.filename());
  return names;
}

/// Whether `work` throws an InputError that says `cause`.
template <typename Work>
testing::AssertionResult refuses(const Work& work, std::string_view cause) {
  try {
    work();
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find(cause) != std::string_view::npos)
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "refused with: " << error.what();
  }
  return testing::AssertionFailure() << "not refused";
}

}  // namespace imf
