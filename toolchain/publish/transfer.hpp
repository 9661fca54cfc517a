// Bringing one release on a host up to date, by comparing digests.
#pragma once

#include <string>
#include <vector>

#include "imf/publish.hpp"
#include "publish/host.hpp"

namespace imf {

struct OutgoingFile {
  /// What happens if other bytes are published under its name.
  enum class Clash : std::uint8_t { refuse, keep, keep_and_warn };

  std::string name, sha256;
  fs::path path{};     ///< Empty for a file that imf makes.
  std::string text{};  ///< The bytes of such a file.
  Clash clash = Clash::refuse;
  PublishStatus status = PublishStatus::would_upload;

  static OutgoingFile of_text(std::string name, std::string text, Clash clash);
};

class Transfer {
 public:
  Transfer(Host& host, const std::string& release, Progress progress)
      : host_(host), release_(host.look(release)), progress_(std::move(progress)) {}

  [[nodiscard]] const std::string& name() const { return release_.name; }

  /// Compares it with what the host has, and throws if that forbids publishing it.
  PublishStatus add(OutgoingFile file, std::vector<std::string>& warnings);
  /// The release's notes get this section, unless they mention the digest already.
  void add_notes(const std::string& section, const std::string& sha256);
  /// Throws if making a draft public would also publish a file that was not added.
  void require_no_strangers() const;

  /// Uploads what is missing, and checks the host's digests before a draft becomes public.
  void carry_out();
  void report(std::vector<PublishedFile>& files) const;

 private:
  bool host_has(const OutgoingFile& file);

  Host& host_;
  HostedRelease release_;
  Progress progress_;
  std::vector<OutgoingFile> files_;
  std::string new_notes_;
};

}  // namespace imf
