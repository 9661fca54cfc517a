#include "command.hpp"

#include <fast_float/fast_float.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "imf/report.hpp"

namespace imf::cli {

namespace {

// CLI11 gives meanings of its own to values such as "[a,b]", "{}", "++" and "", but users' text
// must stay text. So such values are prefixed with a character that no argument can hold, until
// they are parsed.
constexpr char kShield = '\0';

std::string shielded(std::string argument) {
  const std::size_t equals = argument.starts_with("--") ? argument.find('=') : std::string::npos;
  const std::size_t value = equals == std::string::npos ? 0 : equals + 1;
  if (value == argument.size() || argument.find_first_of("[{%+", value) == value)
    argument.insert(value, 1, kShield);
  return argument;
}

std::string unshielded(std::string text) {
  std::erase(text, kShield);
  return text;
}

std::string for_shell(std::string_view argument) {
  const auto is_plain = [](unsigned char c) {
    return c >= 0x80 || std::isalnum(c) != 0 ||
           std::string_view("-_./:=,@+%").find(c) != std::string_view::npos;
  };
  if (!argument.empty() && std::ranges::all_of(argument, is_plain)) return std::string(argument);
  std::string word = "'";
  for (const char c : argument) word += c == '\'' ? R"('\'')" : std::string(1, c);
  return word + "'";
}

/// A mistake in the flags must not leave an earlier passing report where the user will look for
/// this run's verdict.
void retract_named_report(const CLI::App& app, const std::string& line) {
  for (const CLI::App* chosen : app.get_subcommands()) {
    const CLI::Option* report = chosen->get_option_no_throw("--report");
    if (report != nullptr && report->count() == 1)
      retract_report(unshielded(report->results()[0]), {.command = line});
  }
}

}  // namespace

void Command::describe(const std::string& summary, const std::string& example) {
  app_.description(summary);
  app_.footer("Example:\n  " + example);
}

void Command::on(const Flag& flag, const std::function<void(const std::string&)>& take) {
  CLI::Option* option = app_.add_option_function<std::string>(
      flag.name,
      [take, alone = flag.alone](const std::string& text) {
        take(text.empty() ? alone : unshielded(text));
      },
      flag.help);
  if (!flag.alone.empty()) option->expected(0, 1);
  option->type_name(flag.kind)->required(flag.need == Need::required);
  option->each([option, name = flag.name](const std::string&) {
    if (option->count() > 1) throw UsageError(name + " takes one value; give it once");
  });
}

void Command::on_each(const Flag& flag, const std::function<void(const std::string&)>& take) {
  const auto take_all = [take](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) take(unshielded(text));
  };
  app_.add_option_function<std::vector<std::string>>(flag.name, take_all, flag.help)
      ->type_name(flag.kind)
      ->allow_extra_args(!flag.name.starts_with('-'))
      ->required(flag.need == Need::required);
}

void Command::add(const Flag& flag, std::vector<std::string>& values) {
  on_each(flag, [&values](const std::string& text) { values.push_back(text); });
}

void Command::add(const Flag& flag, std::string& value) {
  on(flag, [&value](const std::string& text) { value = text; });
}

void Command::add(const Flag& flag, std::filesystem::path& value) {
  on(flag, [&value, name = flag.name](const std::string& text) {
    if (text.empty()) throw UsageError(name + " is empty; give it a path");
    value = text;
  });
}

void Command::add(const Flag& flag, int& value) {
  on(flag, [&value, name = flag.name](const std::string& text) {
    value = static_cast<int>(parse_number(name, text, INT32_MAX));
  });
}

void Command::add(const Flag& flag, std::size_t& value) {
  on(flag, [&value, name = flag.name](const std::string& text) {
    value = parse_number(name, text, SIZE_MAX);
  });
}

void Command::on_switch(const std::string& name, const std::string& help,
                        const std::function<void()>& act) {
  app_.add_flag_callback(name, act, help);
}

void Command::add_switch(const std::string& name, const std::string& help, bool& value) {
  on_switch(name, help, [&value, given = !value] { value = given; });
}

std::uint64_t parse_number(const std::string& flag, const std::string& text, std::uint64_t most) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end || value > most) {
    throw UsageError(fmt::format("{} takes a whole number, not '{}'", flag, text));
  }
  return value;
}

double parse_percent(const std::string& flag, const std::string& text, const std::string& kind) {
  double value = 0;
  const char* end = text.data() + text.size();
  const auto parsed = fast_float::from_chars(text.data(), end, value);
  if (parsed.ec != std::errc() || parsed.ptr != end)
    throw UsageError(fmt::format("{} takes a {}, as in 2.5, not '{}'", flag, kind, text));
  return value;
}

std::vector<std::string> split_list(const std::string& text) {
  return CLI::detail::split(text, ',');
}

int dispatch(int argc, char** argv, const std::vector<CommandEntry>& commands) {
  CLI::App app(
      "Exports, checks, publishes and runs byte-level T5 models, such as ByT5, as IMF v1 zips.",
      "imf");
  app.set_version_flag("--version", "imf " + version());
  app.footer(
      "Example:\n  imf export my-checkpoint --out zips --id khm-latn-1.0\n"
      "  imf run zips/khm-latn-1.0-int8.zip ភាសា");
  app.get_formatter()->enable_footer_formatting(false);
  app.require_subcommand(0, 1);
  std::string line = "imf";
  for (int i = 1; i < argc; ++i) line += " " + for_shell(argv[i]);
  std::vector<Action> actions;
  for (const auto& [name, declare] : commands) {
    Command command(*app.add_subcommand(name), line);
    actions.push_back(declare(command));
  }
  std::vector<std::string> reversed;
  for (int i = argc - 1; i > 0; --i) reversed.push_back(shielded(argv[i]));
  try {
    app.parse(reversed);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const Error&) {
    retract_named_report(app, line);
    throw;
  } catch (const CLI::ParseError& error) {
    retract_named_report(app, line);
    const std::vector<CLI::App*> chosen = app.get_subcommands();
    // CLI11's own message for surplus arguments would be cut off at the first `kShield`.
    const bool is_surplus = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
    const std::string cause =
        is_surplus
            ? unshielded(fmt::format("not expected: '{}'", fmt::join(app.remaining(true), "' '")))
            : error.what();
    throw UsageError(fmt::format("{}; see imf {}--help", cause,
                                 chosen.empty() ? "" : chosen[0]->get_name() + " "));
  }
  retract_named_report(app, line);
  for (std::size_t i = 0; i < commands.size(); ++i) {
    if (app.got_subcommand(commands[i].name)) return actions[i]();
  }
  throw UsageError("name a command\n" + app.help());
}

}  // namespace imf::cli
