// What a text and its options must be, before any work is done.
#pragma once

#include <string>
#include <string_view>

#include "archive/kind.hpp"
#include "imf/model.hpp"

namespace imf {

/// Throws UsageError.
void check_options(const TranslateOptions& options);
/// Whether the user chose a number. With `auto`, they ask that no output be cut.
bool is_own_cap(int max_len);
/// Throws UsageError for one that means nothing to this kind. `name` is the model's.
void refuse_foreign_options(const ModelKind& kind, const TranslateOptions& options,
                            const std::string& name);
/// With the defaults in place of those.
TranslateOptions without_foreign_options(const ModelKind& kind, TranslateOptions options);

/// The text as it is to be split. Throws InputError as `check_input` does.
std::string checked_input(std::string_view text, const TextContext& context,
                          const TranslateOptions& options);

}  // namespace imf
