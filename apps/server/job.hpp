// The body of a request to /infer.
#pragma once

#include <string>
#include <vector>

#include "imf/model.hpp"

namespace imf::server {

struct Job {
  std::string model;
  std::vector<std::string> inputs;
  std::vector<std::string> prefixes;  ///< None, or one for each input.
  bool is_list = false, has_confidence = false;
  TranslateOptions options;
};

/// A message of the library, with the options that it names as keys of a request.
std::string with_keys(std::string_view message);

/// Throws Refusal for anything that is wrong or over a limit, so that no work is done in vain.
Job parse_job(const std::string& body);

}  // namespace imf::server
