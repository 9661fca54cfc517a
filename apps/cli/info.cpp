#include <memory>
#include <set>

#include "flags.hpp"
#include "json.hpp"

namespace imf::cli {
namespace {

void print(const ZipInfo& zip) {
  say(zip.metadata_yaml + "members:");
  std::set<std::string> digests;
  for (const ZipMember& member : zip.members) {
    const bool is_compressed = member.compressed_size != member.size;
    say(fmt::format("  {}: {}{}{}", printable(member.name), format_size(member.size),
                    is_compressed ? ", deflated to " + format_size(member.compressed_size) : "",
                    member.edited ? ", edited since the export" : ""));
    if (!member.weights_sha256.empty()) digests.insert(member.weights_sha256);
  }
  say(fmt::format("weights_sha256: {}",
                  digests.empty() ? "not recorded" : fmt::to_string(fmt::join(digests, ", "))));
}

Json as_json(const ZipInfo& zip) {
  Json json = Json::parse(zip.metadata_json);
  json["weights_sha256"] = nullptr;
  json["members"] = Json::array();
  for (const ZipMember& member : zip.members) {
    Json entry{
        {"name", member.name}, {"size", member.size}, {"compressed_size", member.compressed_size}};
    if (!member.weights_sha256.empty())
      json["weights_sha256"] = entry["weights_sha256"] = member.weights_sha256;
    if (member.edited) entry["edited"] = true;
    json["members"].push_back(entry);
  }
  return json;
}

}  // namespace

Action info_command(Command& command) {
  const auto path = std::make_shared<std::filesystem::path>();
  const auto json = std::make_shared<bool>();
  command.describe("Show a zip's metadata, its members and the weights it came from",
                   "imf info khm-latn-1.0-fp32.zip");
  command.add({"zip", "ZIP", "The zip to describe", Need::required}, *path);
  command.add_switch("--json", "Print JSON", *json);
  return [=] {
    const ZipInfo zip = info(*path, progress_bar());
    *json ? say_json(as_json(zip)) : print(zip);
    for (const std::string& fault : zip.damage) report("error", path->string() + ": " + fault);
    return zip.damage.empty() ? 0 : kFailure;
  };
}

}  // namespace imf::cli
