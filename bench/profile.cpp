// Times the native engine from inside: its matmuls over a file, a step, and the cost of drafts.
// Usage: imf_profile ZIP THREADS MAX_LEN draft|no-draft|both < a JSON list of texts
#include <array>
#include <atomic>
#include <chrono>
#include <iostream>

#include "base/json.hpp"
#include "engine/native_engine.hpp"
#include "package/package.hpp"
#include "schedule/scheduler.hpp"

namespace imf {
namespace {

using Clock = std::chrono::steady_clock;

struct Totals {
  std::atomic<std::uint64_t> nanoseconds, attention_nanoseconds, multiply_adds, weight_bytes;

  void clear() { nanoseconds = attention_nanoseconds = multiply_adds = weight_bytes = 0; }
};

Totals& totals() {
  static Totals instance;
  return instance;
}

void timed_multiply(const native::Product& product) {
  const native::Matrix& matrix = product.matrix;
  const auto started = Clock::now();
  native::supported_kernels()[0].multiply(product);
  totals().nanoseconds += std::chrono::nanoseconds(Clock::now() - started).count();
  totals().multiply_adds += product.rows * matrix.inputs * native::kPanel;
  totals().weight_bytes += matrix.panel_bytes();
}

void timed_attend(const native::Attention& attention, float* scratch) {
  const auto started = Clock::now();
  native::supported_kernels()[0].attend(attention, scratch);
  totals().attention_nanoseconds += std::chrono::nanoseconds(Clock::now() - started).count();
}

double seconds_since(Clock::time_point started) {
  return std::chrono::duration<double>(Clock::now() - started).count();
}

Json profile_file(const std::shared_ptr<const Engine>& engine, const SearchOptions& options,
                  const std::vector<std::string>& texts) {
  RowQueue queue(Scheduler(engine), options);
  Meter meter;
  totals().clear();
  const auto started = Clock::now();
  for (const std::string& text : texts) queue.add({.input = text});
  for (std::size_t row = 0; row < texts.size(); ++row) queue.take(meter);
  return {{"seconds", seconds_since(started)},
          {"product_thread_seconds", static_cast<double>(totals().nanoseconds) / 1e9},
          {"attention_thread_seconds", static_cast<double>(totals().attention_nanoseconds) / 1e9},
          {"multiply_adds", totals().multiply_adds.load()}};
}

Json profile_steps(const Engine& engine) {
  constexpr int kSteps = 48;
  Meter meter;
  const Sequences word = engine.encode(std::array{tokenize(std::string(24, 'a'))}, meter);
  std::vector<double> seconds;
  for (int step = 0; step < kSteps; ++step) {
    totals().clear();
    const auto started = Clock::now();
    std::ignore = engine.decode(std::array{Feed{word[0].get(), {kPadToken}}}, meter);
    seconds.push_back(seconds_since(started));
  }
  return {{"seconds", seconds}, {"weight_bytes", totals().weight_bytes.load()}};
}

/// Runs each row alone, with and without drafts in turn. This happens in one process, since the
/// noise between two processes is larger than the effect of drafts.
Json compare_drafts(const std::shared_ptr<const Engine>& engine, SearchOptions options,
                    const std::vector<std::string>& texts) {
  const Scheduler scheduler(engine);
  Meter meter;
  double with = 0, without = 0;
  for (std::size_t row = 0; row < texts.size(); ++row) {
    for (const bool drafts : {row % 2 == 0, row % 2 == 1}) {
      options.draft = drafts;
      const auto started = Clock::now();
      RowQueue queue(scheduler, options);
      queue.add({.input = texts[row]});
      queue.take(meter);
      (drafts ? with : without) += seconds_since(started);
    }
  }
  return {{"with", with}, {"without", without}};
}

}  // namespace
}  // namespace imf

int main(int argc, char** argv) try {
  using namespace imf;
  const std::vector<std::string> args(argv + 1, argv + argc);
  native::Kernels timed = native::supported_kernels()[0];
  timed.multiply = timed_multiply;
  timed.attend = timed_attend;
  const auto engine = load_native_engine(Package(args.at(0)),
                                         {.threads = std::stoi(args.at(1)), .kernels = &timed});
  const SearchOptions options{.max_len = std::stoi(args.at(2)), .draft = args.at(3) == "draft"};
  const auto texts = Json::parse(std::cin).get<std::vector<std::string>>();
  if (args.at(3) == "both") {
    std::cout << compare_drafts(engine, options, texts);
    return 0;
  }
  std::cout << Json{{"file", profile_file(engine, options, texts)},
                    {"step", profile_steps(*engine)}};
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
