
#include <algorithm>

#include "helpers.hpp"
#include "properties.hpp"
#include "serial/fast_codecs.hpp"
#include "serial/zip_writer.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

struct PlainMember {
  std::string name, bytes;
  bool deflate = false;
};

class Zips : public InFolder {
 protected:
  static std::vector<PlainMember> any_members() {
    std::vector<PlainMember> members(pick(1, 4));
    for (std::size_t i = 0; i < members.size(); ++i) {
      members[i] = {text_from({"a", "é", "/b", " "}, 0, 2) + std::to_string(i),
                    text_from({"PK\x05\x06", "\0"s, "\xff", std::string(50, 'x')}, 0, 8),
                    pick(0, 1) == 0};
    }
    return members;
  }

  static std::vector<NewMember> to_write(std::span<const PlainMember> members) {
    std::vector<NewMember> made;
    for (const PlainMember& member : members)
      made.emplace_back(member_of_text(member.name, member.bytes)).deflate = member.deflate;
    return made;
  }

  AtomicFile zip_of(const std::vector<PlainMember>& members) {
    AtomicFile file(folder_ / "a.zip");
    write_zip(file, to_write(members), meter_);
    return file;
  }

  static std::string contents(const AtomicFile& file) {
    return read_file(file.temporary(), SIZE_MAX);
  }

  Meter meter_;
};

TEST_F(Zips, AnyMembersComeBack) {
  EXPECT_TRUE(holds([&] {
    const std::vector<PlainMember> members = any_members();
    const ZipReader zip(zip_of(members).temporary());
    RC_ASSERT(zip.entries().size() == members.size());
    for (const PlainMember& member : members)
      RC_ASSERT(zip.read(*zip.find(member.name), 1000) == member.bytes);
  }));
}

TEST_F(Zips, ADamagedMemberIsRefusedAndNeverMisread) {
  EXPECT_TRUE(holds([&] {
    const std::vector<PlainMember> members = any_members();
    const fs::path path = put("damaged.zip", damaged(contents(zip_of(members))));
    try {
      const ZipReader zip(path);
      for (const PlainMember& member : members) {
        const ZipEntry* entry = zip.find(member.name);
        if (entry == nullptr) continue;
        std::string quickly;
        zip.stream(*entry, [&](std::string_view piece) { quickly += piece; }, fast_codecs());
        RC_ASSERT(quickly == member.bytes);
        RC_ASSERT(zip.read(*entry, 1000) == member.bytes);
      }
    } catch (const InputError& error) {
      RC_ASSERT(error.file().starts_with(path.string()));
    }
  }));
}

TEST_F(Zips, OverwritingTheFirstMemberGivesTheBytesOfWritingItAfresh) {
  EXPECT_TRUE(holds([&] {
    std::vector<PlainMember> members = any_members();
    members[0].deflate = false;
    AtomicFile file = zip_of(members);
    for (char& byte : members[0].bytes) byte = static_cast<char>(pick(0, 127));

    overwrite_first_member(file, members[0].bytes);
    RC_ASSERT(contents(file) == contents(zip_of(members)));
  }));
}

}  // namespace
}  // namespace imf
