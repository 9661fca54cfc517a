// From Python's keyword arguments to the library's options.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "gil.hpp"
#include "imf/imf.hpp"

namespace imf::python {

namespace nb = nanobind;
using Path = std::filesystem::path;

/// The argument of this name, or `fallback` for None. Unlike nanobind's own conversion, it says
/// which argument is wrong. `_core.pyi` has the names and the types.
template <typename T>
T get(const nb::kwargs& given, const char* name, T fallback = {}) {
  const nb::object value = given[name];
  if (value.is_none() || nb::try_cast(value, fallback)) return fallback;
  constexpr bool kIsNumber = std::is_convertible_v<int, T> && !std::is_same_v<T, bool>;
  if (kIsNumber && PyIndex_Check(value.ptr()) != 0)
    throw UsageError("", std::string(name) + "= is out of range", name);
  const char* const wanted = std::is_same_v<T, Path> ? " takes a path, not " : " may not be ";
  const std::string type = nb::inst_name(value).c_str();
  throw nb::type_error((std::string(name) + wanted + type).c_str());
}

/// Like `get`, for an argument that has no default.
template <typename T>
T need(const nb::kwargs& given, const char* name) {
  if (given[name].is_none()) throw nb::type_error((std::string(name) + " may not be None").c_str());
  return get<T>(given, name);
}

Path out_of(const nb::kwargs& given);
/// Zips or ids, which may be given as paths.
std::vector<std::string> models_of(const nb::kwargs& given);
int max_len_of(const nb::kwargs& given, int usual);
std::optional<Shard> shard_of(const nb::kwargs& given);
Invocation invocation_of(const nb::kwargs& given);
/// The caller keeps the callback alive.
Progress progress_of(const nb::kwargs& given);

/// The groups of options that several functions share.
void bind_options(nb::module_& module);

}  // namespace imf::python
