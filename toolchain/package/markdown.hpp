#pragma once

#include <string>
#include <string_view>

namespace imf {

/// Users' text on one line, with nothing in it that Markdown or HTML would act on.
std::string markdown_text(std::string_view value);

}  // namespace imf
