// The body of a request to /infer.
#pragma once

#include <string>

#include "front_end/job.hpp"

namespace imf::server {

/// Throws Refusal for anything that is wrong or over a limit, so that no work is done in vain.
Job read_job(const std::string& body);

}  // namespace imf::server
