#include "server/job.hpp"

#include <fmt/format.h>

#include "server/http.hpp"
#include "server/limits.hpp"

namespace imf::server {
namespace {

void check_sizes(const Job& job) {
  if (job.inputs.size() > kMaxInputs)
    throw Refusal(413, fmt::format("the list passes the limit of {} inputs; split it", kMaxInputs));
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
    } catch (const InputError& error) {  // It has grown by being normalized.
      throw Refusal(413, fmt::format("{}: {}", which, with_json_keys(error.what())));
    }
  }
}

}  // namespace

Job read_job(const std::string& body) try {
  Job job = parse_job(
      body, "the body",
      ClientLimits{.beam = kMaxBeam, .max_len = kMaxOutputTokens, .window = kMaxTextBytes});
  if (!job.model) throw Refusal(400, R"(the body: needs a "model")");
  check_sizes(job);
  return job;
} catch (const Error& error) {
  throw Refusal(400, with_json_keys(error.what()));
}

}  // namespace imf::server
