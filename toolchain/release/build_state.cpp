#include "release/build_state.hpp"

#include "base/json.hpp"
#include "base/parallel.hpp"
#include "serial/json_file.hpp"
#include "system/atomic_file.hpp"
#include "system/digest.hpp"
#include "system/paths.hpp"

namespace imf {
namespace {

constexpr const char* kStateName = ".imf-build.json";
constexpr int kStateVersion = 1;
constexpr const char* kAbsent = "absent";

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_ONLY_SERIALIZE(BuiltFile, inputs, sha256)

std::vector<std::string> sha256_of_files(const std::vector<fs::path>& files, int threads,
                                         const Progress& progress) {
  std::uint64_t total = 0;
  for (const fs::path& file : files) total += InputFile(file).size();
  Meter meter(progress, "hashing", total);
  std::vector<std::string> digests(files.size());
  parallel_for(files.size(), threads, meter,
               [&](std::size_t i) { digests[i] = sha256_of_file(files[i], meter); });
  return digests;
}

BuildState::BuildState(fs::path folder) : folder_(std::move(folder)) {
  Json state;
  try {
    state = read_json_object(folder_ / kStateName);
  } catch (const InputError&) {
    return;
  }
  if (member(state, "version") != kStateVersion) return;
  for (const auto& [file, entry] : member(state, "files").items()) {
    entries_[file] = {.inputs = text_member(entry, "inputs"),
                      .sha256 = text_member(entry, "sha256")};
  }
}

std::map<std::string, bool> BuildState::check(const std::vector<std::string>& files,
                                              const std::string& inputs, int threads,
                                              const Progress& progress) const {
  std::map<std::string, bool> is_current;
  std::vector<fs::path> suspects;
  for (const std::string& file : files) {
    const bool is_known = entries_.contains(file) && entries_.at(file).inputs == inputs;
    is_current[file] = is_known && entries_.at(file).sha256 == kAbsent;
    if (is_known && is_file(folder_ / file)) suspects.push_back(folder_ / file);
  }
  const std::vector<std::string> digests = sha256_of_files(suspects, threads, progress);
  for (std::size_t i = 0; i < suspects.size(); ++i) {
    const std::string file = suspects[i].filename();
    is_current[file] = digests[i] == entries_.at(file).sha256;
  }
  return is_current;
}

void BuildState::record(const std::vector<std::string>& files, const std::string& inputs,
                        int threads, const Progress& progress) {
  if (files.empty()) return;
  std::vector<fs::path> paths;
  paths.reserve(files.size());
  for (const std::string& file : files) paths.push_back(folder_ / file);
  const std::vector<std::string> digests = sha256_of_files(paths, threads, progress);
  for (std::size_t i = 0; i < files.size(); ++i)
    entries_[files[i]] = {.inputs = inputs, .sha256 = digests[i]};
  save();
}

void BuildState::record_absence(const std::string& file, const std::string& inputs) {
  entries_[file] = {.inputs = inputs, .sha256 = kAbsent};
  save();
}

std::string BuildState::sha256_of(const std::string& file) const {
  return has_made(file) ? entries_.at(file).sha256 : "";
}

void BuildState::save() const {
  const OrderedJson state{{"version", kStateVersion}, {"files", entries_}};
  write_file(folder_ / kStateName, dump_json(state, 2) + "\n");
}

}  // namespace imf
