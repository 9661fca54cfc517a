// Every room throws these, so they are defined in the lowest.
#include "imf/common.hpp"

namespace imf {

Error::Error(const std::string& file, const std::string& cause)
    : std::runtime_error(file + ": " + cause),
      file_length_(file.size()),
      cause_start_(file.size() + 2) {}

std::string Error::file() const { return {what(), file_length_}; }

std::string Error::cause() const { return what() + cause_start_; }

}  // namespace imf
