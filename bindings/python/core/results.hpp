// From the library's results, warnings and errors to Python's.
#pragma once

#include "arguments.hpp"

namespace imf::python {

using namespace nb::literals;

/// A class of `imfkit._results`.
nb::object result_class(const char* name);
nb::object logger();

/// Makes a str from a message, which may quote a path that is not UTF-8.
nb::object text(std::string_view bytes);
nb::object text_or_none(std::string_view bytes);
nb::object from_json(const std::string& json);

/// Rewrites a message so that it names options as keyword arguments.
std::string with_keywords(std::string_view message);
nb::list messages(const std::vector<std::string>& given);
/// Raises each as a ModelWarning, at the line that called the Python function.
void warn(const std::vector<std::string>& warnings);

template <typename Items, typename Convert>
nb::list list_of(const Items& items, const Convert& convert) {
  nb::list converted;
  for (const auto& item : items) converted.append(convert(item));
  return converted;
}

nb::dict scores_result(const Scores& scores);
nb::object parity_result(const ParityResult& result);
nb::object search_result(const std::optional<SizeSearch>& search);

void translate_error(const std::exception_ptr& thrown, void* payload);

// Each source file of bindings has one of these.
void bind_zips(nb::module_& module);
void bind_proofs(nb::module_& module);
void bind_release(nb::module_& module);
void bind_running(nb::module_& module);

}  // namespace imf::python
