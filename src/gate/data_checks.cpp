#include "gate/data_checks.hpp"

namespace imf {

std::vector<std::string> added_token_failures(const TestData& data, const Checkpoint& checkpoint) {
  std::vector<std::string> failures;
  const auto check = [&](std::string Record::* field, std::string_view role, std::string_view fix) {
    for (const Record& row : data.rows) {
      const AddedToken* token = checkpoint.tokenizer().first_added(row.*field);
      if (token == nullptr) continue;
      failures.push_back(
          fmt::format("added token: {}: line {}: the {} holds {}, which is id {} to the "
                      "checkpoint's tokenizer, "
                      "but IMF runtimes know only bytes; {}",
                      data.name, row.line, role, excerpt(token->text), token->id, fix));
      return;
    }
  };
  check(&Record::input, "input",
        checkpoint.config().prefix.empty()
            ? "export with a leading tag as --prefix, and cut it from the inputs"
            : "cut it from the inputs, since the zip puts its prefix there itself");
  check(&Record::target, "target", "no zip can write it, so train with plain text in its place");
  return failures;
}

}  // namespace imf
