#include "front_end/spelling.hpp"
#include "helpers.hpp"
#include "imf/archive.hpp"
#include "imf/model.hpp"

namespace imf {
namespace {

template <typename Work>
Error error_of(const Work& work) {
  try {
    work();
  } catch (const Error& error) {
    return error;
  }
  return Error("none");
}

std::string bracketed(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    return "<" + option.name + ":" + option.value + ">";
  });
}

TEST(Errors, TheFileTheCauseAndTheOptionAreData) {
  const Error usage = error_of([] { check_input("", {.max_len = 0}); });
  EXPECT_EQ(usage.option(), "max_len");
  EXPECT_EQ(usage.file(), "");
  EXPECT_EQ(error_of([] { parse_compression("zstd"); }).option(), "compression");

  const Error absent = error_of([] { info("no: `beam`.zip"); });
  EXPECT_EQ(absent.file(), "no: `beam`.zip");
  EXPECT_EQ(absent.cause(), "cannot open it: No such file or directory; check the path");
  EXPECT_EQ(absent.option(), "");
}

TEST(Errors, AFrontEndSpellsOptionsAndNothingElse) {
  EXPECT_EQ(bracketed("a`b: use `head=tied` or `beam`, not `two words` `"),
            "a`b: use <head:tied> or <beam:>, not `two words` `");
  EXPECT_EQ(bracketed(excerpt("`beam` `Word`")), "\\u0060beam\\u0060 `Word`");
}

}  // namespace
}  // namespace imf
