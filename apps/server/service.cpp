#include "server/service.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "server/access.hpp"
#include "server/job.hpp"
#include "server/limits.hpp"

namespace imf::server {
namespace {

using Reply = nlohmann::ordered_json;

constexpr std::string_view kPage =
#include "page.html.inc"
    ;

/// One of the places for requests, for as long as it lives.
class Place {
 public:
  explicit Place(std::atomic<std::size_t>& taken) : taken_(taken) {
    if (++taken_ <= kMaxRequests) return;
    --taken_;
    throw Refusal(503, fmt::format("the queue is full, at {} requests; try again", kMaxRequests));
  }
  Place(const Place&) = delete;
  Place& operator=(const Place&) = delete;
  ~Place() { --taken_; }

 private:
  std::atomic<std::size_t>& taken_;
};

Progress until_client_leaves(const Request& request) {
  // Some clients close their half as soon as they have sent, and wait. A short job still reaches
  // them.
  const auto from = std::chrono::steady_clock::now() + std::chrono::milliseconds(200);
  return [&request, from](std::string_view, std::uint64_t, std::uint64_t) {
    if (std::chrono::steady_clock::now() > from && request.has_left())
      throw Refusal(400, "the client closed the connection; keep it open until the answer");
  };
}

/// A client's own lexicon may not suit the model.
TranslationStream stream_for(const Model& model, const Job& job) try {
  return model.stream(job.options);
} catch (const InputError& error) {
  throw Refusal(400, job.options.lexicon == Lexicon() ? error.cause() : error.what());
}

Response as_response(const Reply& reply) {
  return {.body = reply.dump(-1, ' ', false, Reply::error_handler_t::replace)};
}

}  // namespace

Service::Service(std::vector<ServedModel> models, std::string key,
                 std::function<void(const std::string&)> log)
    : models_(std::move(models)), key_(std::move(key)), log_(std::move(log)) {}

std::vector<std::string> Service::names() const {
  std::vector<std::string> names(models_.size());
  std::ranges::transform(models_, names.begin(), &ServedModel::name);
  return names;
}

Response Service::answer(const Request& request) {
  require_own_site(request, !key_.empty());
  if (request.path != "/" && request.path != "/health" && request.path != "/infer")
    throw Refusal(404, "no such route; use POST /infer, GET /health or GET /");
  if (request.path == "/infer") {
    if (request.method != "POST") throw Refusal(405, "this route takes only POST");
    return infer(request);
  }
  if (request.method != "GET" && request.method != "HEAD")
    throw Refusal(405, "this route takes only GET");
  if (request.path == "/health") return as_response({{"ok", true}, {"models", names()}});
  return {.body = std::string(kPage), .type = "text/html; charset=utf-8"};
}

Response Service::infer(const Request& request) {
  require_key(request, key_);
  Job job = read_job(request.body());
  auto served = std::ranges::find(models_, *job.model, &ServedModel::name);
  if (served == models_.end())
    throw Refusal(404, fmt::format("no such model; use one of {}", fmt::join(names(), ", ")));
  const Place place(requests_);
  job.options.progress = until_client_leaves(request);
  try {
    return {.body = answer_job(served->model, stream_for(served->model, job), job)};
  } catch (const Refusal&) {
    throw;
  } catch (const UsageError& error) {  // Its file is the server's business.
    throw Refusal(400,
                  (error.file().empty() ? "" : served->name + " ") + with_json_keys(error.cause()));
  } catch (const std::exception& error) {
    log_(fmt::format("{}: {}", served->name, error.what()));
    throw Refusal(500, "the model failed; the server's log says why");
  }
}

}  // namespace imf::server
