// Any bytes as a zip for the C interface, from memory and as a stream. A model that opens must
// answer.
//
// No mutation could pass a CRC and a digest. So an input that does not start as a zip is a list of
// members, each as "\0<zip:name>\0" and its bytes, and this makes a sound zip of them.
#include <cstdlib>
#include <string>
#include <vector>

#include "archive/codecs.hpp"
#include "imf.h"

namespace {

using namespace std::string_view_literals;

struct Member {
  std::string name, bytes;
};

std::vector<Member> members_in(std::string_view input) {
  std::vector<Member> members;
  for (std::size_t start = input.find("\0<zip:"sv);
       start != std::string_view::npos && members.size() < 8;) {
    const std::size_t name_end = input.find(">\0"sv, start + 6);
    if (name_end == std::string_view::npos) break;
    const std::size_t end = input.find("\0<zip:"sv, name_end);
    members.push_back({std::string(input.substr(start + 6, name_end - start - 6)),
                       std::string(input.substr(name_end + 2, end - name_end - 2))});
    start = end;
  }
  return members;
}

/// In the last member, which is the metadata, "@name@" stands for that member's digest.
void fill_in_digests(std::vector<Member>& members) {
  std::string& metadata = members.back().bytes;
  for (const auto& [name, bytes] : members) {
    const std::string mark = "@" + name + "@", digest = imf::sha256(bytes);
    for (std::size_t at = 0; (at = metadata.find(mark, at)) != std::string::npos;)
      metadata.replace(at, mark.size(), digest);
  }
}

std::string number(std::uint64_t value, std::size_t width) {
  return {reinterpret_cast<const char*>(&value), width};
}

std::string zip_of(const std::vector<Member>& members) {
  std::string zip, directory;
  for (const auto& [name, bytes] : members) {
    const std::string shared =
        number(0, 2) + number(0, 8) + number(imf::portable_codecs().crc(0, bytes), 4) +
        number(bytes.size(), 4) + number(bytes.size(), 4) + number(name.size(), 4);
    directory.append("PK\1\2..")
        .append(shared)
        .append(10, '\0')
        .append(number(zip.size(), 4))
        .append(name);
    zip.append("PK\3\4").append(shared).append(name).append(bytes);
  }
  return zip + directory + "PK\5\6" + number(0, 8) + number(directory.size(), 4) +
         number(zip.size(), 6);
}

std::ptrdiff_t read_some(void* user, void* buffer, std::size_t size) {
  std::string_view& left = *static_cast<std::string_view*>(user);
  const std::size_t count = left.copy(static_cast<char*>(buffer), size);
  left.remove_prefix(count);
  return static_cast<std::ptrdiff_t>(count);
}

void require_known(imf_status status) {
  if (status == IMF_INTERNAL_ERROR || status == IMF_CANCELLED) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  std::string zip(data, data + size);
  if (std::vector<Member> members = members_in(zip); !zip.starts_with("PK") && !members.empty()) {
    fill_in_digests(members);
    zip = zip_of(members);
  }
  imf_context* context = imf_context_new();
  for (const bool as_stream : {false, true}) {
    const char* options = R"({"threads": 1})";
    std::string_view left = zip;
    imf_model* model = nullptr;
    require_known(as_stream ? imf_open_stream(context, read_some, &left, options, &model)
                            : imf_open_memory(context, zip.data(), zip.size(), options, &model));
    if (model == nullptr) continue;
    const std::string_view text = "ab كت";
    if (imf_translate(context, model, text.data(), text.size(), R"({"max_len": 3})") ==
        IMF_USAGE_ERROR)
      require_known(imf_translate(context, model, text.data(), text.size(), nullptr));
    imf_close(model);
  }
  imf_context_free(context);
  return 0;
}
