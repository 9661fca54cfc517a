// A service that holds releases, reached through its own official program.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "base/file.hpp"
#include "system/program.hpp"

namespace imf {

struct HostedFile {
  std::string sha256{};    ///< Empty if the host does not say.
  std::string git_blob{};  ///< The same, for the id that git gives the bytes.
  bool is_broken = false;  ///< An upload died, and left only the name.
};

/// What a host has under one name: a GitHub release, or a hub repository or a folder of one.
struct HostedRelease {
  std::string name;
  bool exists = false;
  bool is_draft = false;      ///< Nobody can download from a draft, so its files may be replaced.
  bool is_immutable = false;  ///< The host takes no further files for it.
  std::string notes{};
  std::map<std::string, HostedFile> files{};
};

/// How a host wants a folder's models laid out.
struct HostLayout {
  /// Whether each key of the index is a release, with a model card. Otherwise each id is one, with
  /// notes.
  bool is_by_key = false;
  bool takes_parts = true;  ///< Whether a large zip must be split.
};

class Host {
 public:
  virtual ~Host() = default;

  [[nodiscard]] virtual HostLayout layout() const = 0;
  [[nodiscard]] virtual std::string url(const std::string& release,
                                        const std::string& file) const = 0;
  /// The names of the published releases that may hold an index.
  virtual std::vector<std::string> index_releases() = 0;
  virtual HostedRelease look(const std::string& release) = 0;
  /// Writes `folder`/`file`.
  virtual void download(const std::string& release, const std::string& file,
                        const fs::path& folder) = 0;
  /// Uploads every file of `folder`, and creates the release if it does not exist.
  virtual void upload(const HostedRelease& release, const fs::path& folder) = 0;
  /// Makes a draft public, and gives the release these notes.
  virtual void finish(const HostedRelease& release, const std::string& notes) = 0;
};

inline constexpr std::string_view kIndexReleasePrefix = "index-v";

// Both of these check the login first, and warn if the destination looks wrong.
std::unique_ptr<Host> connect_to_github(const std::string& repository, const Progress& progress,
                                        std::vector<std::string>& warnings);
std::unique_ptr<Host> connect_to_hub(const std::string& owner, const Progress& progress,
                                     std::vector<std::string>& warnings);

/// The program's output. Throws IoError with its own words if it failed.
std::string output_of(const ProgramResult& result, const std::string& where, std::string_view what,
                      std::string_view fix = "run the same command again to finish the job");

}  // namespace imf
