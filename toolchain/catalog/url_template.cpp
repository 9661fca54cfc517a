#include "catalog/url_template.hpp"

#include "base/errors.hpp"
#include "net/http.hpp"
#include "unicode/utf8.hpp"

namespace imf {
namespace {

std::string with_scheme(const std::string& url, std::string_view option) {
  if (url.starts_with("https://") || url.starts_with("http://") || url.starts_with("file://"))
    return url;
  throw UsageError(fmt::format("`{}` must start with https://, http:// or file://", option));
}

std::string literal_pattern(std::string_view text) {
  std::string pattern;
  for (const unsigned char c : text) pattern += fmt::format("\\x{:02x}", c);
  return pattern;
}

/// Joins what `literal` gives for the text between the fields, and `field` for each field.
template <typename Literal, typename Field>
std::string expand(std::string_view text, const Literal& literal, const Field& field) {
  std::string result;
  for (std::size_t open = 0; (open = text.find_first_of("{}")) != text.npos;) {
    const std::string_view name = text.substr(open, text.substr(open).find('}') + 1);
    if (name != "{id}" && name != "{key}" && name != "{file}") {
      throw UsageError(
          fmt::format("`url` has '{}', but its fields are {{id}}, {{key}} and {{file}}",
                      excerpt(name.empty() ? text.substr(open) : name)));
    }
    result += literal(text.substr(0, open));
    result += field(name);
    text.remove_prefix(open + name.size());
  }
  return result += literal(text);
}

}  // namespace

UrlTemplate::UrlTemplate(const std::string& text)
    : text_(with_scheme(text, "url")),
      pattern_(expand(text, literal_pattern, [](std::string_view) { return "[^/]+"; })) {
  if (text.find("{file}") == std::string::npos) {
    throw UsageError(
        "`url` needs {file}, which stands for each file's name; for a folder that is served as it "
        "is, give `base_url`");
  }
}

UrlTemplate::UrlTemplate(const std::string& base_url, fs::path folder)
    : text_(with_scheme(base_url, "base_url") + (base_url.ends_with('/') ? "" : "/")),
      folder_(std::move(folder)),
      pattern_(literal_pattern(text_) + "(?s).*") {
  if (base_url.find("{file}") != std::string::npos || base_url.find("{id}") != std::string::npos)
    throw UsageError("`base_url` takes no fields; give this template as `url`");
}

std::string UrlTemplate::url_for(const ReleaseZip& zip, const fs::path& path) const {
  std::string file = folder_.empty() ? path.filename() : path.lexically_relative(folder_);
  // Runtimes take a file URL's path as it is, up to any ? or #.
  if (!text_.starts_with("file://")) {
    file = url_escape(file, true);
  } else if (file.find_first_of("?#") != std::string::npos || !is_utf8(file)) {
    refuse(path, "has a name that a file:// URL cannot carry; rename it, in UTF-8 without ? or #");
  }
  if (!folder_.empty()) return text_ + file;
  return expand(text_, std::identity(), [&](std::string_view field) {
    if (field == "{file}") return file;
    return field == "{id}" ? zip.metadata.id : index_key(zip.metadata.id, zip.precision);
  });
}

}  // namespace imf
