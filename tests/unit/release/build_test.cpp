#include "example.hpp"
#include "helpers.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

using Builds = WithExample;

TEST_F(Builds, ACancelledBuildIsNoFailureOfItsModel) {
  BuildOptions options{.registry = IMF_EXAMPLE "/../registry.yaml", .out = folder_};
  options.progress = [](std::string_view stage, auto, auto) {
    if (stage.ends_with("writing zips")) throw std::out_of_range("interrupted");
  };
  EXPECT_THROW(build(options), std::out_of_range);
  EXPECT_EQ(names_in(folder_ / "cyrl-grek-latn"), std::set{".imf-build.lock"s});
}

}  // namespace
}  // namespace imf
