// Uploading a release folder to GitHub Releases and to the Hugging Face hub.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "imf/common.hpp"

namespace imf {

struct PublishOptions {
  std::filesystem::path folder{};
  std::string github{};  ///< OWNER/REPO. It needs the `gh` program, logged in.
  std::string hub{};     ///< A user or an organization. It needs the `hf` program, logged in.
  bool dry_run = false;
  Progress progress{};
};

enum class PublishStatus : std::uint8_t {
  uploaded,
  would_upload,  ///< Only in a dry run.
  up_to_date,    ///< The same bytes are there.
  kept,          ///< A model card, vectors or a digest file with other bytes is there, and stays.
};

IMF_API std::string to_string(PublishStatus status);

struct PublishedFile {
  std::string url;
  PublishStatus status = PublishStatus::uploaded;
};

struct PublishResult {
  std::vector<PublishedFile> files;  ///< In the order of the uploads.
  std::vector<std::string> indexes;  ///< The URL of the index on each service.
  std::vector<std::string> warnings;
};

/// Uploads the zips that are not there yet, and then an index. Before it uploads anything, it
/// throws if a zip fails strict validation, or if other bytes are published under a zip's name.
/// After an IoError, calling it again finishes the job.
IMF_API PublishResult publish(const PublishOptions& options);

}  // namespace imf
