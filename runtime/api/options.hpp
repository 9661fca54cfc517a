// What a text and its options must be, before any work is done.
#pragma once

#include <string>
#include <string_view>

#include "archive/kind.hpp"
#include "imf/model.hpp"

namespace imf {

/// Throws UsageError.
void check_options(const TranslateOptions& options);
/// Whether the user chose a number. With `auto`, the user asks that no output be cut.
bool is_own_cap(int max_len);
/// Throws UsageError for an option that does not apply to this kind. `name` is the model's name.
void refuse_foreign_options(const ModelKind& kind, const TranslateOptions& options,
                            const std::string& name);
/// Resets the options that do not apply to this kind to their defaults.
TranslateOptions without_foreign_options(const ModelKind& kind, TranslateOptions options);

/// The text as it is to be split. Throws InputError as `check_input` does.
std::string checked_input(std::string_view text, const TextContext& context,
                          const TranslateOptions& options);

}  // namespace imf
