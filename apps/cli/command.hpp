// Declaring a command's flags. Only command.cpp sees CLI11, whose header is slow to compile.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace CLI {
class App;
}

namespace imf::cli {

inline constexpr int kFailure = 1;
inline constexpr int kWrongUsage = 2;
inline constexpr int kTryAgain = 75;  // EX_TEMPFAIL

enum class Need : std::uint8_t { optional, required };

/// A name without dashes is positional. `kind` is the value's name in the help.
struct Flag {
  std::string name, kind, help;
  Need need = Need::optional;
  std::string alone{};  ///< If set, the flag's value may be left out, and defaults to this.
};

class Command {
 public:
  Command(CLI::App& app, const std::string& line) : app_(app), line_(line) {}

  /// The program's arguments, as a shell would take them.
  [[nodiscard]] const std::string& line() const { return line_; }

  void describe(const std::string& summary, const std::string& example);
  void on(const Flag& flag, const std::function<void(const std::string&)>& take);
  /// `take` is called with each of the flag's values, whereas `on` passes only the last.
  void on_each(const Flag& flag, const std::function<void(const std::string&)>& take);
  /// For a flag that may be repeated, or a positional that takes many values.
  void add(const Flag& flag, std::vector<std::string>& values);
  void add(const Flag& flag, std::string& value);
  void add(const Flag& flag, std::filesystem::path& value);
  void add(const Flag& flag, int& value);
  void add(const Flag& flag, std::size_t& value);
  void on_switch(const std::string& name, const std::string& help,
                 const std::function<void()>& act);
  /// The switch sets `value` to the opposite of what it is now.
  void add_switch(const std::string& name, const std::string& help, bool& value);

 private:
  CLI::App& app_;
  const std::string& line_;
};

/// Runs a command whose flags are parsed, and returns the exit status.
using Action = std::function<int()>;

struct CommandEntry {
  const char* name;
  Action (*declare)(Command&);
};

/// Parses the arguments and runs the chosen command. Throws UsageError for wrong usage.
int dispatch(int argc, char** argv, const std::vector<CommandEntry>& commands);

/// Throws UsageError, naming the flag, unless `text` is a whole number from 0 to `most`.
std::uint64_t parse_number(const std::string& flag, const std::string& text, std::uint64_t most);

/// Throws UsageError, naming the flag, unless `text` is a number.
double parse_percent(const std::string& flag, const std::string& text,
                     const std::string& kind = "percentage");

/// Splits the text at its commas.
std::vector<std::string> split_list(const std::string& text);

Action export_command(Command& command);
Action inspect_command(Command& command);
Action validate_command(Command& command);
Action info_command(Command& command);
Action pack_command(Command& command);
Action run_command(Command& command);
Action serve_command(Command& command);
Action parity_command(Command& command);
Action eval_command(Command& command);
Action golden_command(Command& command);
Action conformance_command(Command& command);
Action metrics_command(Command& command);
Action build_command(Command& command);
Action index_command(Command& command);
Action publish_command(Command& command);
Action fixture_command(Command& command);

}  // namespace imf::cli
