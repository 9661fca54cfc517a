#include "server/job.hpp"

#include <fmt/format.h>

#include "server/http.hpp"
#include "server/limits.hpp"

namespace imf::server {
namespace {

void check_raw_sizes(const Job& job) {
  if (!job.options.raw || job.options.window > 0) return;
  for (std::size_t i = 0; i < job.inputs.size(); ++i) {
    const std::string which = job.is_list ? fmt::format("the input at index {}", i) : "the input";
    if (job.inputs[i].size() > kMaxTextBytes) {
      throw Refusal(
          413,
          fmt::format(
              R"({} has {} bytes, over the limit of {} for "raw"; leave that out, or give a "window")",
              which, job.inputs[i].size(), kMaxTextBytes));
    }
    try {
      check_input(job.inputs[i], job.options);
    } catch (const InputError& error) {  // Normalization has made the text longer.
      throw Refusal(413, fmt::format("{}: {}", which, with_json_keys(error.what())));
    }
  }
}

}  // namespace

Job read_job(const std::string& body, const ServedModels& models) try {
  Job job =
      parse_client_job(body, "the body",
                       ClientLimits{.beam = kMaxBeam,
                                    .max_len = kMaxOutputTokens,
                                    .window = kMaxTextBytes,
                                    .inputs = kMaxInputs},
                       [&](const Job& begun) { stream_for(models.find(begun.model), begun); });
  check_raw_sizes(job);
  return job;
} catch (const OversizedJob& error) {
  throw Refusal(413, error.what());
} catch (const Error& error) {
  throw Refusal(400, with_json_keys(error.what()));
}

TranslationStream stream_for(const ServedModel& served, const Job& job) try {
  return served.model.stream(job.options);
} catch (const UsageError& error) {  // The client should not see the server's file name.
  throw Refusal(400,
                (error.file().empty() ? "" : served.name + " ") + with_json_keys(error.cause()));
} catch (const InputError& error) {  // A lexicon may not suit the model.
  throw Refusal(400, job.options.lexicon == Lexicon() ? error.cause() : error.what());
}

}  // namespace imf::server
