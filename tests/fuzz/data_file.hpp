#pragma once

#include <algorithm>
#include <array>
#include <cstdlib>

#include "input_file.hpp"
#include "records/records.hpp"
#include "unicode/utf8.hpp"

/// The first byte chooses the options, and the rest is the file. Every record must be text, in the
/// order of its lines, and only our errors may come out.
inline int fuzz_data_file(imf::DataFormat format, const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  constexpr std::array kColumns{"", "1", "3", "data.word"};
  const imf::DataFile file{.paths = {input_file(data + 1, size - 1)},
                           .format = (data[0] & 32U) == 0 ? format : imf::DataFormat::automatic,
                           .input_column = kColumns.at(data[0] & 3U),
                           .target_column = kColumns.at(data[0] >> 2U & 3U)};
  try {
    const bool with_targets = (data[0] & 16U) == 0, appends = !with_targets && (data[0] & 64U) != 0;
    imf::Records reader(
        file, imf::Fields(file.input_column, file.target_column, with_targets),
        {.append_column = appends ? std::optional<std::string>("new") : std::nullopt});
    for (std::size_t line = 1; const std::optional<imf::Record> record = reader.next();
         line = record->line) {
      if (record->line < line || !imf::is_utf8(record->input) ||
          !std::ranges::all_of(record->targets, imf::is_utf8))
        std::abort();
      if (appends) reader.sheet().fill(record->input, 1);
      reader.ready();
    }
    if (appends) reader.sheet().rest();
  } catch (const imf::Error&) {
    return 0;
  }
  return 0;
}
