#include "server/page.hpp"

#include <algorithm>
#include <array>

namespace imf::server {
namespace {

struct PageFile {
  std::string_view path, text;
};

constexpr auto kPageFiles = std::to_array<PageFile>({
#include "page_files.inc"
});

}  // namespace

std::optional<Response> page_file(std::string_view path) {
  if (path == "/") path = "/index.html";
  const auto* const file = std::ranges::find(kPageFiles, path, &PageFile::path);
  if (file == kPageFiles.end()) return std::nullopt;
  const std::string type =
      path.ends_with(".js") ? "javascript" : std::string(path.substr(path.rfind('.') + 1));
  return Response{
      .body = std::string(file->text),
      .type = "text/" + type + "; charset=utf-8",
      .headers = {{"Content-Security-Policy",
                   "default-src 'none'; connect-src 'self'; script-src 'self'; style-src 'self'; "
                   "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"}}};
}

}  // namespace imf::server
