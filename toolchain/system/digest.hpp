#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/file.hpp"
#include "base/meter.hpp"
#include "base/sha256.hpp"

struct evp_md_ctx_st;

namespace imf {

/// OpenSSL's digests, which are faster than `Sha256` on a CPU without SHA instructions.
class Digest final : public Hash {
 public:
  enum class Kind : std::uint8_t { sha256, sha1 };
  explicit Digest(Kind kind = Kind::sha256);

  void update(std::string_view bytes) override;
  /// Adds one of several fields, so that moving bytes between fields changes the digest.
  void add_field(std::string_view bytes);
  std::string hex() override;

 private:
  std::unique_ptr<evp_md_ctx_st, void (*)(evp_md_ctx_st*)> context_;
};

std::string sha256_of_file(const InputFile& file, Meter& meter, std::uint64_t offset = 0,
                           std::uint64_t length = UINT64_MAX);
std::string sha256_of_file(const fs::path& path, Meter& meter);

/// The id that git gives these bytes, by which the hub names a small file.
std::string git_blob_id(std::string_view bytes);
std::string git_blob_id(const InputFile& file);

}  // namespace imf
