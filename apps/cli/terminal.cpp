#include "terminal.hpp"
#include "front_end/spelling.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <indicators/progress_bar.hpp>
#include <sstream>
#include <system_error>

namespace imf::cli {
namespace {

std::atomic<int> pending_signal = 0;
bool should_catch_signals = false;
std::atomic<bool> is_bar_shown = false;

void write_to(std::FILE* stream, const std::string& text) {
  std::ignore = std::fwrite(text.data(), 1, text.size(), stream);
}

std::string draw_bar(std::uint64_t done, std::uint64_t total) {
  namespace option = indicators::option;
  std::ostringstream drawn;
  indicators::ProgressBar bar(option::BarWidth{24}, option::ShowPercentage{true},
                              option::MaxProgress{total}, option::Stream{drawn});
  bar.set_progress(done);
  const std::string text = drawn.str();
  return text.substr(0, text.find('%') + 1) + " ";
}

std::string score_list(const Scores& scores, std::size_t samples) {
  std::vector<std::string> items;
  items.reserve(scores.size());
  for (const auto& [score, value] : scores)
    items.push_back(fmt::format("{} {:.4f}{}", to_string(score), value.percent,
                                value.rows < samples ? fmt::format(" ({} rows)", value.rows) : ""));
  return fmt::to_string(fmt::join(items, ", "));
}

}  // namespace

Progress progress_bar() {
  using Clock = std::chrono::steady_clock;
  const bool is_terminal = ::isatty(STDERR_FILENO) != 0;
  const auto show_from = Clock::now() + std::chrono::milliseconds(200);
  return [=](std::string_view stage, std::uint64_t done, std::uint64_t total) {
    if (should_catch_signals) catch_signals();
    if (pending_signal != 0) throw Interrupted(pending_signal);
    if (done == 0 && stage.ends_with(kRateLimitStage))
      report("note", fmt::format("{}: {} s", stage, total));
    if (!is_terminal || Clock::now() < show_from) return;
    const std::string count = done > 0 ? fmt::format("[{}] ", done) : "";
    write_to(stderr, fmt::format("\r{}{:.46}\033[K", total > 0 ? draw_bar(done, total) : count,
                                 printable(stage)));
    is_bar_shown = true;
  };
}

void clear_progress_bar() {
  if (is_bar_shown.exchange(false)) write_to(stderr, "\r\033[K");
}

void catch_signals() {
  should_catch_signals = false;
  struct sigaction action{};
  action.sa_handler = [](int signal) {
    if (pending_signal.exchange(signal) == 0) return;
    std::ignore = std::signal(signal, SIG_DFL);
    std::ignore = std::raise(signal);
  };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) ::sigaction(signal, &action, nullptr);
}

bool has_caught_signal() { return pending_signal != 0; }

void unwind_on_signals() { should_catch_signals = true; }

std::string with_flags(std::string_view message) {
  return spell_options(message, [](NamedOption option) {
    if (option.name == "compression") option.name = "compress";
    std::ranges::replace(option.name, '_', '-');
    if (option.value == "false") return "--no-" + option.name;
    return "--" + option.name +
           (option.value.empty() || option.value == "true" ? "" : " " + option.value);
  });
}

std::vector<std::string> with_flags(std::vector<std::string> messages) {
  for (std::string& message : messages) message = with_flags(message);
  return messages;
}

void say(const std::string& lines) { put_bytes(printable(lines, "\n") + "\n"); }

void put_bytes(const std::string& bytes) {
  clear_progress_bar();
  write_to(stdout, bytes);
}

void say_wrote(const std::filesystem::path& out, const std::string& detail) {
  struct stat named{};
  struct stat standard{};
  const bool is_standard = ::stat(out.c_str(), &named) == 0 &&
                           ::fstat(STDOUT_FILENO, &standard) == 0 &&
                           named.st_dev == standard.st_dev && named.st_ino == standard.st_ino;
  if (out != "-" && !is_standard) say("wrote " + out.string() + detail);
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw IoError("standard output", "cannot write it: " + std::generic_category().message(errno));
  }
}

void report(std::string_view label, std::string_view message) {
  clear_progress_bar();
  std::ignore = std::fflush(stdout);
  write_to(stderr, std::string(label) + ": " + printable(message, "\n") + "\n");
}

void report_error(const Error& error) {
  report("error", (error.file().empty() ? "" : error.file() + ": ") + with_flags(error.cause()));
}

void warn(const std::vector<std::string>& warnings) {
  for (const std::string& warning : with_flags(warnings)) report("warning", warning);
}

std::string format_size(std::uint64_t bytes) {
  const auto size = static_cast<double>(bytes);
  if (size >= 1e9) return fmt::format("{:.2f} GB", size / 1e9);
  return size >= 1e6 ? fmt::format("{:.1f} MB", size / 1e6) : fmt::format("{:.1f} kB", size / 1e3);
}

void report_faults(const std::string& name, const std::vector<std::string>& warnings,
                   const std::vector<std::string>& failures) {
  for (const std::string& warning : with_flags(warnings))
    report("warning", fmt::format("{}: {}", name, warning));
  for (const std::string& failure : with_flags(failures))
    report("error", fmt::format("{}: {}", name, failure));
}

void print_search(const SizeSearch& search) {
  say(fmt::format(
      "on {} rows that were set aside, the checkpoint's error rate is {:.2f} %, and "
      "may rise by {} % of {}:",
      search.rows, search.error_rate, search.max_rise,
      search.has_few_errors ? "10 errors (it makes fewer, too few to compare with)" : "that"));
  say("  bits  neurons       size  error rate       rise  mean KL");
  for (const SizeCandidate& one : search.candidates) {
    say(fmt::format("  {:4.2f}  {:5.1f} %  {:6.2f} MB  {:8.2f} %  {:+7.1f} %  {:.1e}{}", one.bits,
                    one.neurons, static_cast<double>(one.bytes) / 1e6, one.error_rate, one.rise,
                    one.kld_mean,
                    one.is_chosen                ? "  chosen"
                    : one.rise > search.max_rise ? "  too much"
                                                 : ""));
  }
}

void print_parity(const ParityResult& result) {
  const std::string zip = result.zip.string();
  const Margins& margins = result.margins;
  if (result.samples > 0) {
    const bool is_der = result.gated_score == Score::der;
    say(
        fmt::format("{0}: {1} samples, {2}_reference {3:.4f}, {2}_onnx {4:.4f}, {2}_delta {5:.4f}, "
                    "{6} rows differ",
                    zip, result.samples, to_string(result.gated_score),
                    is_der ? result.der_reference : result.cer_reference,
                    is_der ? result.der_onnx : result.cer_onnx,
                    is_der ? result.der_delta : result.cer_delta, result.token_mismatches));
    say(fmt::format(
        "  margins: {} of {} positions flip, {:.2f} % at or above p10; p1 {:.3g}, p10 {:.3g}, "
        "p50 {:.3g}; mean KL {:.1e}",
        margins.flipped_tokens, margins.tokens, 100 * result.confident_flip_rate, margins.margin_p1,
        margins.margin_p10, margins.margin_p50, margins.kld_mean));
    say("  scores: " + score_list(result.scores, result.samples));
    if (const std::optional<NativeParity>& native = result.native) {
      say(fmt::format(
          "  native engine: {} {:.4f}, {} rows differ, {:.2f} % of positions flip at or above p10; "
          "mean KL {:.1e}",
          to_string(result.gated_score), is_der ? native->der : native->cer,
          native->token_mismatches, 100 * native->confident_flip_rate, native->kld_mean));
      say("  native scores: " + score_list(native->scores, result.samples));
    }
    if (result.reused_rows > 0)
      say(fmt::format("  {} rows were done earlier, and stored", result.reused_rows));
  }
  report_faults(zip, result.warnings, result.failures);
  say(fmt::format("{}: {} (parity)", zip, result.passed() ? "OK" : "FAILED"));
}

}  // namespace imf::cli
