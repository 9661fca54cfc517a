// The body of a request to /infer.
#pragma once

#include <string>

#include "front_end/job.hpp"
#include "server/models.hpp"

namespace imf::server {

/// Throws Refusal for anything that is wrong or over a limit, so that no work is done in vain.
Job read_job(const std::string& body, const ServedModels& models);
/// Throws Refusal if the job does not suit the model.
TranslationStream stream_for(const ServedModel& served, const Job& job);

}  // namespace imf::server
