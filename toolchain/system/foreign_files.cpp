#include "system/foreign_files.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace imf {
namespace {

using namespace std::string_view_literals;

struct Conversion {
  std::string_view to_text, from_text;
};

constexpr Conversion kByOffice{
    "save it as CSV, TSV or JSONL",
    "write a .csv or a .txt, open that, and save it in the form that you need"};
constexpr Conversion kByPandas{
    "load it with pandas or datasets, and save it with to_csv or pass it to imfkit",
    "write a .csv or a .jsonl, and convert that with pandas"};
constexpr Conversion kByCompressor{"unpack it first, or pipe it in and name its `format`",
                                   "write it plain, and then compress it"};

struct ForeignKind {
  std::string_view signature, name;
  std::string_view extensions;  ///< Each with a space after it.
  Conversion fix;
};

constexpr auto kForeignKinds = std::to_array<ForeignKind>(
    {{"PK\x03\x04", "a zip or a spreadsheet", ".xlsx .xlsm .ods .numbers .docx .odt ", kByOffice},
     {"\xd0\xcf\x11\xe0", "an xls spreadsheet or a Word file", ".xls .doc ", kByOffice},
     {"%PDF-", "a PDF", ".pdf ", kByOffice},
     {"PAR1\x15", "a Parquet file", ".parquet ", kByPandas},
     {"ARROW1\0"sv, "an Arrow file", ".feather ", kByPandas},
     {"\xff\xff\xff\xff", "an Arrow stream", ".arrow ", kByPandas},
     {"SQLite format 3", "an SQLite database", ".sqlite ", kByPandas},
     {"\x1f\x8b", "compressed with gzip", ".gz ", kByCompressor},
     {"BZh91AY", "compressed with bzip2", ".bz2 ", kByCompressor},
     {"\xfd\x37zXZ", "compressed with xz", ".xz ", kByCompressor},
     {"\x28\xb5\x2f\xfd", "compressed with zstd", ".zst ", kByCompressor},
     {"7z\xbc\xaf", "compressed with 7-Zip", ".7z ", kByCompressor}});

}  // namespace

void refuse_foreign_content(std::string_view start, const std::string& name) {
  for (const ForeignKind& kind : kForeignKinds) {
    if (start.starts_with(kind.signature))
      refuse(name, "is {}, not text; {}", kind.name, kind.fix.to_text);
  }
}

void refuse_foreign_name(const fs::path& path) {
  const std::string extension = ascii_lower(path.extension().native());
  for (const ForeignKind& kind : kForeignKinds) {
    if (!extension.empty() && kind.extensions.find(extension + ' ') != std::string_view::npos)
      throw UsageError(path,
                       fmt::format("imf writes no {} file; {}", extension, kind.fix.from_text));
  }
}

}  // namespace imf
