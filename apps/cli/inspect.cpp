#include <memory>

#include "flags.hpp"
#include "json.hpp"

namespace imf::cli {
namespace {

Json as_json(const CheckpointInfo& info) {
  Json zips = Json::object();
  for (const PlannedZip& zip : info.zips) {
    zips[to_string(zip.precision)] = {
        {"bytes", zip.bytes}, {"refusal", zip.refusal.empty() ? Json() : Json(zip.refusal)}};
  }
  Json json{{"kind", info.kind},
            {"family", info.family},
            {"file_form", info.file_form},
            {"dtypes", info.dtypes},
            {"parameters", info.parameters},
            {"vocab_size", info.vocab_size},
            {"d_model", info.d_model},
            {"d_ff", info.d_ff},
            {"num_heads", info.num_heads},
            {"d_kv", info.d_kv},
            {"num_layers", info.num_layers},
            {"num_decoder_layers", info.num_decoder_layers},
            {"activation", info.activation},
            {"gated", info.gated}};
  if (info.classes.empty()) {
    json.update({{"head", info.tied_head ? "tied" : "untied"},
                 {"output_scale", info.output_scale},
                 {"start_token", info.start_token}});
  } else {
    json["classes"] = info.classes;
  }
  json["zips"] = zips;
  return json;
}

void print(const CheckpointInfo& info) {
  const auto line = [](std::string_view label, const std::string& value) {
    say(fmt::format("{:<14}{}", label, value));
  };
  if (!info.classes.empty()) line("kind", info.kind);
  line("family", fmt::format("{}, {:.1f}M parameters", info.family,
                             static_cast<double>(info.parameters) / 1e6));
  line("files", fmt::format("{} ({})", info.file_form, fmt::join(info.dtypes, ", ")));
  line("shapes", fmt::format("d_model {}, d_ff {}, {} heads x d_kv {}, vocabulary {}", info.d_model,
                             info.d_ff, info.num_heads, info.d_kv, info.vocab_size));
  line("layers", fmt::format("{} encoder, {} decoder", info.num_layers, info.num_decoder_layers));
  line("feed-forward", (info.gated ? "gated " : "") + info.activation);
  if (info.classes.empty()) {
    line("head",
         fmt::format("{}, {}", info.tied_head ? "tied to the embedding" : "untied",
                     info.output_scale == 1 ? "unscaled"
                                            : fmt::format("scaled by {:.4g}", info.output_scale)));
    line("start token", std::to_string(info.start_token));
  } else {
    line("head", fmt::format("{} classes", info.classes.size()));
  }
  for (const PlannedZip& zip : info.zips) {
    line(to_string(zip.precision) + " zip", zip.refusal.empty()
                                                ? format_size(zip.bytes) + " before compression"
                                                : "cannot be made: " + zip.refusal);
  }
}

}  // namespace

Action inspect_command(Command& command) {
  const auto source = std::make_shared<CheckpointSource>();
  const auto json = std::make_shared<bool>();
  command.describe("Show what the exporter sees in a checkpoint", "imf inspect google/byt5-small");
  add_checkpoint(command, "checkpoint", *source);
  command.add_switch("--json", "Print JSON", *json);
  return [=] {
    const CheckpointInfo info = inspect(*source, progress_bar());
    warn(info.warnings);
    *json ? say_json(as_json(info)) : print(info);
    return 0;
  };
}

}  // namespace imf::cli
