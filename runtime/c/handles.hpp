// Maps the C interface's handles to objects. A handle is a number that is never reused, so a stale
// or wrong handle gives an error and not a crash.
#pragma once

#include <memory>
#include <variant>

#include "imf/model.hpp"

namespace imf {

class Context;
using Handled =
    std::variant<std::monostate, std::shared_ptr<Context>, std::shared_ptr<const Model>>;

void* add_handle(Handled object);
/// The object outlives its handle for as long as a caller holds the result.
Handled find_handle(const void* handle);
void remove_handle(const void* handle);

/// Null unless the handle stands for an object of type T.
template <typename T>
std::shared_ptr<T> find_handle(const void* handle) {
  const Handled found = find_handle(handle);
  const auto* typed = std::get_if<std::shared_ptr<T>>(&found);
  return typed != nullptr ? *typed : nullptr;
}

}  // namespace imf
