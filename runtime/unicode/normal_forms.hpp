// Unicode's normal forms. A long run of marks costs no more than sorting it.
#pragma once

#include <string>
#include <string_view>

namespace imf {

std::string to_nfc(std::string_view text);
std::string to_nfd(std::string_view text);
std::string to_nfkc(std::string_view text);
/// Only joins letters with their marks. NFC would also reorder marks and split some letters, and so
/// give text that people do not type.
std::string composed(std::string_view text);

}  // namespace imf
