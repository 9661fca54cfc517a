#include "server/service.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <nlohmann/json.hpp>

#include "server/job.hpp"
#include "server/limits.hpp"
#include "server/page.hpp"

namespace imf::server {
namespace {

using Reply = nlohmann::ordered_json;
using Time = std::chrono::steady_clock;
using namespace std::chrono_literals;

constexpr const char* kJsonLines = "application/x-ndjson";
constexpr auto kRoutes =
    std::to_array<std::string_view>({"/infer", "/health", "/models", "/metrics"});
constexpr auto kMethods =
    std::to_array<std::string_view>({"GET", "HEAD", "POST", "OPTIONS", "PUT", "PATCH", "DELETE"});

/// Holds one of the kMaxRequests slots for as long as it lives.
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

Response as_response(const Reply& reply) {
  return {.body = reply.dump(-1, ' ', false, Reply::error_handler_t::replace)};
}

Response as_response(const Refusal& refusal) {
  Response response = as_response(Reply{{"error", refusal.what()}});
  response.status = refusal.status;
  response.headers = refusal.headers;
  if (refusal.status == 503) response.headers.emplace_back("Retry-After", "1");
  return response;
}

bool wants_lines(const Request& request) {
  return request.header("Accept").find(kJsonLines) != std::string::npos;
}

std::string progress_line(const TranslationStream& stream, const Job& job) {
  double bytes = 1;
  for (const std::string& input : job.inputs) bytes += static_cast<double>(input.size());
  return fmt::format("{{\"progress\":{:.4f}}}\n",
                     std::min(static_cast<double>(stream.bytes_answered()) / bytes, 1.0));
}

}  // namespace

Response Service::answer(Request& request, Outcome& outcome) {
  const auto start = Time::now();
  Response response;
  try {
    response = route(request, outcome);
  } catch (const Refusal& refusal) {
    response = as_response(refusal);
  } catch (const std::exception& error) {
    log_(Level::error, (outcome.model.empty() ? "" : outcome.model + ": ") + error.what());
    response = as_response(Refusal(500, "the model failed; the server's log says why"));
  }
  if (wants_lines(request)) response.body += '\n';
  outcome.status = response.status;
  outcome.response_bytes = response.body.size();
  outcome.seconds = std::chrono::duration<double>(Time::now() - start).count();
  metrics_.count(outcome);
  return with_usual_headers(std::move(response), request);
}

Response Service::with_usual_headers(Response response, const Request& request) const {
  Headers& headers = response.headers;
  headers.insert(headers.end(),
                 {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}});
  std::ranges::move(access_.cors_headers(request), std::back_inserter(headers));
  return response;
}

Response Service::route(Request& request, Outcome& outcome) {
  const std::string& path = request.path;
  std::optional<Response> file = page_file(path);
  outcome.client = request.client;
  if (std::ranges::count(kMethods, request.method) > 0) outcome.method = request.method;
  if (file || std::ranges::count(kRoutes, path) > 0) outcome.route = path;
  if (request.fault) throw Refusal(*request.fault);
  access_.require_welcome_site(request);
  if (outcome.route.empty())
    throw Refusal(404, "no such route; use POST /infer, or GET /, /health, /models or /metrics");

  const bool is_infer = path == "/infer";
  const Headers allow{{"Allow", is_infer ? "POST, OPTIONS" : "GET, HEAD, OPTIONS"}};
  if (request.method == "OPTIONS") return {.status = 204, .headers = allow};
  if (is_infer ? request.method != "POST" : request.method != "GET" && request.method != "HEAD")
    throw Refusal(405, is_infer ? "this route takes only POST" : "this route takes only GET",
                  allow);
  if (file) return std::move(*file);
  if (path == "/health") return health(request);
  access_.require_key(request);
  if (is_infer) return infer(request, outcome);
  if (path == "/models") return list_models();
  return {.body = metrics_.text(models_.all()), .type = "text/plain; version=0.0.4; charset=utf-8"};
}

Response Service::health(const Request& request) const {
  const std::vector<std::string> names = names_of(models_.all());
  return as_response(Reply{
      {"ok", true}, {"models", access_.has_key(request) ? Reply(names) : Reply(names.size())}});
}

Response Service::list_models() const {
  Reply list = Reply::array();
  for (const ServedModel& served : models_.all()) {
    Reply one{{"name", served.name}};
    one.update(model_json(served.model));
    one["engine"] = served.model.engine();
    list.push_back(std::move(one));
  }
  return as_response(Reply{{"models", list}});
}

Response Service::infer(Request& request, Outcome& outcome) {
  std::string body = request.read_body();
  outcome.request_bytes = body.size();
  Job job = read_job(std::exchange(body, {}), models_);
  const ServedModel served = models_.find(job.model);
  job.model = job.model.value_or(served.name);
  outcome.model = served.name;
  outcome.inputs = job.inputs.size();
  const Place place(requests_);

  std::optional<TranslationStream> stream;
  // Some clients half-close the connection as soon as they have sent, and then wait. The first
  // check is delayed, so that a short job still reaches them.
  job.options.progress = [&, next = Time::now() + 200ms](auto&&...) mutable {
    outcome.tokens = stream->tokens();
    if (Time::now() < next) return;
    next = Time::now() + 200ms;
    if (request.has_left())
      throw Refusal(kClientLeft, "the client closed the connection; keep it open until the answer");
    if (!wants_lines(request)) return;
    // Without that header, nginx would hold the lines back.
    request.send_ahead(with_usual_headers({.body = progress_line(*stream, job),
                                           .type = kJsonLines,
                                           .headers = {{"X-Accel-Buffering", "no"}}},
                                          request));
  };
  stream.emplace(stream_for(served, job));
  try {
    Response response{.body = answer_job(served.model, *stream, job)};
    if (wants_lines(request)) response.type = kJsonLines;
    outcome.tokens = stream->tokens();
    return response;
  } catch (const UsageError& error) {
    throw Refusal(400, with_json_keys(error.cause()));
  }
}

}  // namespace imf::server
