#include "results.hpp"
#include "front_end/spelling.hpp"

namespace imf::python {
namespace {

nb::object error_class(const char* name) {
  return nb::module_::import_("imfkit._errors").attr(name);
}

std::string keyword_for(const std::string& option) {
  return option == "precision" ? "precisions" : option == "compression" ? "compress" : option;
}

void raise_as(const char* type, const Error& error) {
  const std::string file = error.file();
  const nb::object kind = error_class(type);
  const nb::object raised =
      kind(text((file.empty() ? "" : file + ": ") + with_keywords(error.cause())));
  raised.attr("file") = text_or_none(file);
  raised.attr("option") = text_or_none(keyword_for(error.option()));
  PyErr_SetObject(kind.ptr(), raised.ptr());
}

}  // namespace

nb::object result_class(const char* name) {
  return nb::module_::import_("imfkit._results").attr(name);
}

nb::object logger() { return nb::module_::import_("logging").attr("getLogger")("imf"); }

nb::object text(std::string_view bytes) {
  return nb::steal(
      PyUnicode_DecodeUTF8(bytes.data(), static_cast<Py_ssize_t>(bytes.size()), "replace"));
}

nb::object text_or_none(std::string_view bytes) { return bytes.empty() ? nb::none() : text(bytes); }

nb::object from_json(const std::string& json) {
  return nb::module_::import_("json").attr("loads")(text(json));
}

std::string with_keywords(std::string_view message) {
  return spell_options(message, [](const NamedOption& option) {
    const std::string& value = option.value;
    const bool is_text = value.find_first_not_of("0123456789.") != std::string::npos;
    return keyword_for(option.name) + "=" +
           (value == "true"    ? "True"
            : value == "false" ? "False"
            : is_text          ? '"' + value + '"'
                               : value);
  });
}

nb::list messages(const std::vector<std::string>& given) {
  return list_of(given, [](const std::string& message) { return text(with_keywords(message)); });
}

void warn(const std::vector<std::string>& warnings) {
  for (const nb::handle message : messages(warnings))
    nb::module_::import_("warnings").attr("warn")(message, error_class("ModelWarning"), 2);
}

nb::dict scores_result(const Scores& scores) {
  nb::dict by_name;
  for (const auto& [score, value] : scores) {
    by_name[to_string(score).c_str()] =
        result_class("Score")("percent"_a = value.percent,
                              "convention"_a = to_string(value.convention), "units"_a = value.units,
                              "rows"_a = value.rows, "rows_out_of_step"_a = value.rows_out_of_step);
  }
  return by_name;
}

nb::object parity_result(const ParityResult& result) {
  const nb::object fields = from_json(to_json(result));
  fields["zip"] = result.zip;
  fields["scores"] = scores_result(result.scores);
  if (result.native) {
    const nb::object native = fields["native"];
    native["scores"] = scores_result(result.native->scores);
    fields["native"] = result_class("NativeParity")(**native);
  }
  fields["gated_score"] = to_string(result.gated_score);
  fields["failures"] = messages(result.failures);
  fields["warnings"] = messages(result.warnings);
  return result_class("Parity")(**fields);
}

nb::object search_result(const std::optional<SizeSearch>& search) {
  if (!search) return nb::none();
  const auto candidate_of = [](const SizeCandidate& one) {
    return result_class("SizeCandidate")("bits"_a = one.bits, "neurons"_a = one.neurons,
                                         "bytes"_a = one.bytes, "error_rate"_a = one.error_rate,
                                         "rise"_a = one.rise, "kld_mean"_a = one.kld_mean,
                                         "is_chosen"_a = one.is_chosen);
  };
  return result_class("SizeSearch")("rows"_a = search->rows, "error_rate"_a = search->error_rate,
                                    "has_few_errors"_a = search->has_few_errors,
                                    "max_rise"_a = search->max_rise,
                                    "candidates"_a = list_of(search->candidates, candidate_of));
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const UsageError& error) {
    raise_as("UsageError", error);
  } catch (const InputError& error) {
    raise_as("InputError", error);
  } catch (const IoError& error) {
    raise_as("IoError", error);
  } catch (const Error& error) {
    raise_as("Error", error);
  }
}

}  // namespace imf::python
