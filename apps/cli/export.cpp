#include "imf/export.hpp"

#include <algorithm>
#include <memory>

#include "flags.hpp"
#include "terminal.hpp"

namespace imf::cli {
namespace {

void add_shrinking(Command& command, ShrinkOptions& shrink) {
  command.on_each({"--calibrate", "FILE",
                   "Sample inputs, for rounding int8 and int4 more faithfully; may be repeated"},
                  [&](const std::string& text) {
                    if (text.empty()) throw UsageError("--calibrate is empty; give it a path");
                    shrink.calibrate.paths.emplace_back(text);
                  });
  const auto add_number = [&](const Flag& flag, std::optional<double>& value) {
    command.on(flag, [&value, name = flag.name](const std::string& text) {
      value = parse_percent(name, text, "number");
    });
  };
  add_number({"--bits", "B", "Make the int8 zip take about B bits a weight, from 2 to 8"},
             shrink.bits);
  add_number(
      {"--neurons", "PERCENT", "Keep this share of the feed-forward neurons; needs --calibrate"},
      shrink.neurons);
  command.add_switch("--smallest",
                     "Choose --bits and --neurons; needs pairs in --calibrate, and --test-data",
                     shrink.smallest);
  add_number({"--max-rise", "PERCENT",
              "How far --smallest lets the error rate rise, as a share of itself (default: 3)"},
             shrink.max_rise);
}

int print_result(const ExportResult& result) {
  if (result.search) print_search(*result.search);
  warn(result.warnings);
  for (const ExportedZip& zip : result.zips) {
    if (zip.parity) print_parity(*zip.parity);
    if (zip.published()) {
      say(fmt::format("wrote {} ({})", zip.path.string(), format_size(zip.bytes)));
    } else {
      report("error", zip.path.string() + " is not written");
    }
  }
  if (!result.release_needs.empty()) {
    report("note", fmt::format("before a release:\n  {}",
                               fmt::join(with_flags(result.release_needs), "\n  ")));
  }
  return std::ranges::all_of(result.zips, &ExportedZip::published) ? 0 : kFailure;
}

}  // namespace

Action export_command(Command& command) {
  const auto options = std::make_shared<ExportOptions>();
  const auto precisions = std::make_shared<std::vector<std::string>>();
  command.describe(
      "Turn a checkpoint into IMF zips",
      "imf export my-checkpoint --out zips --id khm-latn-1.0 --license MIT --test-data test.jsonl");
  add_checkpoint(command, "checkpoint", options->checkpoint);
  command.add({"--out", "DIR", "The folder for <id>-<precision>.zip", Need::required},
              options->out);
  command.add({"--metadata", "YAML", "The model's metadata"}, options->metadata);
  command.add({"--readme", "FILE", "The zips' README (default: a generated one)"}, options->readme);
  command.add({"--precision", "LIST",
               "Any of fp32, fp16, int8 and int4 (default: fp32,fp16,int8, if no finer than the "
               "source; int8 alone with --bits, --neurons or --smallest)"},
              *precisions);
  add_shrinking(command, options->shrink);
  command.on({"--decoder", "kv|plain",
              "plain leaves out decoder-kv.onnx, which only other runtimes need (default: kv)"},
             [=](const std::string& text) { options->decoder = parse_decoder(text); });
  add_compress(command, options->compression);
  command.on_switch(
      "--any-past-shape",
      "Take an empty past of any shape, for a browser (default: unless 6 heads of 64)",
      [=] { options->any_past_shape = true; });
  command.on_switch("--no-any-past-shape", "Declare the pasts' heads and d_kv as numbers",
                    [=] { options->any_past_shape = false; });
  command.on({"--passes", "K", "How often runtimes run a plane model on each text (default: 2)"},
             [=](const std::string& text) {
               options->passes = static_cast<int>(parse_number("--passes", text, INT32_MAX));
             });
  for (const auto& [name, help] : {std::pair{"id", "The model's id, as in khm-latn-1.0"},
                                   {"task", "g2p, diacritization or translit"},
                                   {"source-script", "The input's script, as in Khmr"},
                                   {"target", "The output's script or scheme, as in Latn or IPA"},
                                   {"license", "The model's licence"},
                                   {"trained-from", "What the model was trained from"}}) {
    std::string key = name;
    std::ranges::replace(key, '-', '_');
    command.on({fmt::format("--{}", name), "TEXT", help},
               [=](const std::string& text) { options->fields[key] = text; });
  }
  command.add_switch("--force",
                     "Replace a gated zip that has other graphs, and lose its parity record",
                     options->force);
  add_gate(command, Need::optional, options->gate);
  add_threads(command, options->threads);

  return [=] {
    for (const std::string& list : *precisions) {
      for (const std::string& name : split_list(list))
        options->precisions.push_back(parse_precision(name));
    }
    options->progress = progress_bar();
    unwind_on_signals();
    return print_result(export_model(*options));
  };
}

}  // namespace imf::cli
