#include "system/digest.hpp"

#include <openssl/evp.h>

#include <array>

#include "base/errors.hpp"

namespace imf {

Digest::Digest(Kind kind) : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  const EVP_MD* algorithm = kind == Kind::sha256 ? EVP_sha256() : EVP_sha1();
  if (!context_ || EVP_DigestInit_ex(context_.get(), algorithm, nullptr) != 1) {
    throw Error("OpenSSL cannot start a digest; check OPENSSL_CONF");
  }
}

void Digest::update(std::string_view bytes) {
  EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size());
}

void Digest::add_field(std::string_view bytes) {
  update(fmt::format("{}:", bytes.size()));
  update(bytes);
}

std::string Digest::hex() {
  std::array<unsigned char, EVP_MAX_MD_SIZE> value{};
  unsigned length = 0;
  EVP_DigestFinal_ex(context_.get(), value.data(), &length);
  return fmt::format("{:02x}", fmt::join(value.begin(), value.begin() + length, ""));
}

std::string sha256_of_file(const InputFile& file, Meter& meter, std::uint64_t offset,
                           std::uint64_t length) {
  Digest digest;
  file.stream(
      [&](std::string_view piece) {
        digest.update(piece);
        meter.advance(piece.size());
      },
      offset, length);
  return digest.hex();
}

std::string sha256_of_file(const fs::path& path, Meter& meter) {
  return sha256_of_file(InputFile(path), meter);
}

namespace {

Digest start_git_blob(std::uint64_t size) {
  Digest digest(Digest::Kind::sha1);
  digest.update(fmt::format("blob {}{}", size, '\0'));
  return digest;
}

}  // namespace

std::string git_blob_id(std::string_view bytes) {
  Digest digest = start_git_blob(bytes.size());
  digest.update(bytes);
  return digest.hex();
}

std::string git_blob_id(const InputFile& file) {
  Digest digest = start_git_blob(file.size());
  file.stream([&](std::string_view piece) { digest.update(piece); });
  return digest.hex();
}

}  // namespace imf
