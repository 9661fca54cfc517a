// Making zips, and looking into them and into checkpoints.
#include "results.hpp"

namespace imf::python {
namespace {

Compression compression_of(const nb::kwargs& given) {
  return parse_compression(get<std::string>(given, "compress", "auto"));
}

/// Returns the result, and the reason why each zip that is missing from it was not written.
nb::tuple export_zips(const nb::kwargs& given) {
  ExportOptions options{.checkpoint = get<CheckpointSource>(given, "source"),
                        .out = out_of(given),
                        .metadata = get<Path>(given, "metadata"),
                        .readme = get<Path>(given, "readme"),
                        .precisions = {},
                        .compression = compression_of(given),
                        .any_past_shape = get<std::optional<bool>>(given, "any_past_shape"),
                        .passes = get<std::optional<int>>(given, "passes"),
                        .decoder = parse_decoder(get<std::string>(given, "decoder", "auto")),
                        .shrink = {.calibrate = get<DataFile>(given, "calibrate"),
                                   .bits = get<std::optional<double>>(given, "bits"),
                                   .neurons = get<std::optional<double>>(given, "neurons"),
                                   .smallest = get(given, "smallest", false),
                                   .max_rise = get<std::optional<double>>(given, "max_rise")},
                        .gate = get<GateOptions>(given, "gate"),
                        .force = get(given, "force", false),
                        .threads = get(given, "threads", 0),
                        .progress = progress_of(given)};
  for (const char* key : {"id", "task", "source_script", "target", "license", "trained_from"}) {
    if (const auto value = get<std::optional<std::string>>(given, key))
      options.fields[key] = *value;
  }
  for (const std::string& name : get<std::vector<std::string>>(given, "precisions"))
    options.precisions.push_back(parse_precision(name));

  const ExportResult result = without_gil([&] { return export_model(options); });
  warn(result.warnings);
  nb::dict zips, gated;
  nb::list failures;
  for (const ExportedZip& zip : result.zips) {
    const std::string precision = to_string(zip.precision);
    if (zip.published()) zips[precision.c_str()] = zip.path;
    if (zip.parity) gated[precision.c_str()] = parity_result(*zip.parity);
    for (const std::string& failure : zip.failures)
      failures.append(text(zip.path.string() + ": " + with_keywords(failure)));
  }
  return nb::make_tuple(
      result_class("Export")("id"_a = text(result.id), "zips"_a = zips, "parity"_a = gated,
                             "release_needs"_a = messages(result.release_needs),
                             "search"_a = search_result(result.search)),
      failures);
}

nb::object inspect_checkpoint(const nb::kwargs& given) {
  const auto source = get<CheckpointSource>(given, "source");
  const Progress progress = progress_of(given);
  const CheckpointInfo info = without_gil([&] { return inspect(source, progress); });
  warn(info.warnings);
  nb::dict zips;
  for (const PlannedZip& zip : info.zips) {
    zips[to_string(zip.precision).c_str()] = result_class("PlannedZip")(
        "bytes"_a = zip.bytes, "refusal"_a = text_or_none(with_keywords(zip.refusal)));
  }
  const auto of_decoder = [&](const auto& value) {
    return info.classes.empty() ? nb::cast(value) : nb::none();
  };
  return result_class("CheckpointInfo")(
      "kind"_a = info.kind, "family"_a = info.family, "file_form"_a = info.file_form,
      "dtypes"_a = info.dtypes, "parameters"_a = info.parameters, "vocab_size"_a = info.vocab_size,
      "d_model"_a = info.d_model, "d_ff"_a = info.d_ff, "num_heads"_a = info.num_heads,
      "d_kv"_a = info.d_kv, "num_layers"_a = info.num_layers,
      "num_decoder_layers"_a = info.num_decoder_layers, "activation"_a = info.activation,
      "gated"_a = info.gated, "head"_a = of_decoder(text(info.tied_head ? "tied" : "untied")),
      "output_scale"_a = of_decoder(info.output_scale),
      "start_token"_a = of_decoder(info.start_token), "classes"_a = info.classes, "zips"_a = zips);
}

nb::object validate_zip(const nb::kwargs& given) {
  const auto zip = need<Path>(given, "zip");
  const bool strict = get(given, "strict", false);
  const Progress progress = progress_of(given);
  const Validation result = without_gil([&] { return validate(zip, strict, progress); });
  return result_class("Validation")("errors"_a = messages(result.errors),
                                    "warnings"_a = messages(result.warnings));
}

nb::object describe_zip(const nb::kwargs& given) {
  const auto zip = need<Path>(given, "zip");
  const Progress progress = progress_of(given);
  const ZipInfo result = without_gil([&] { return info(zip, progress); });
  const auto member_of = [](const ZipMember& member) {
    return result_class("ZipMember")("name"_a = text(member.name), "size"_a = member.size,
                                     "compressed_size"_a = member.compressed_size,
                                     "weights_sha256"_a = text_or_none(member.weights_sha256),
                                     "edited"_a = member.edited);
  };
  return result_class("ZipInfo")("metadata"_a = from_json(result.metadata_json),
                                 "members"_a = list_of(result.members, member_of),
                                 "damage"_a = messages(result.damage));
}

Path pack_zip(const nb::kwargs& given) {
  const PackOptions options{.source = need<Path>(given, "source"),
                            .metadata = get<Path>(given, "metadata"),
                            .out = out_of(given),
                            .readme = get<Path>(given, "readme"),
                            .compression = compression_of(given),
                            .force = get(given, "force", false),
                            .progress = progress_of(given)};
  warn(without_gil([&] { return pack(options); }));
  return options.out;
}

Path make_fixture(const nb::kwargs& given) {
  const FixtureOptions options{.out = out_of(given),
                               .seed = get<std::uint64_t>(given, "seed"),
                               .shape = get<std::string>(given, "shape"),
                               .progress = progress_of(given)};
  without_gil([&] { write_fixture(options); });
  return options.out;
}

}  // namespace

void bind_zips(nb::module_& module) {
  module.def("export", export_zips);
  module.def("inspect", inspect_checkpoint);
  module.def("validate", validate_zip);
  module.def("info", describe_zip);
  module.def("pack", pack_zip);
  module.def("fixture", make_fixture);
}

}  // namespace imf::python
