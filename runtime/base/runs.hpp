// Cuts rows into runs, which bound the memory of a forward pass.
#pragma once

#include <cstddef>

namespace imf {

/// Calls work(first, count) on runs of rows with at most `most` tokens, or else of one row.
template <typename Rows, typename Length, typename Work>
void in_runs_of(std::size_t most, const Rows& rows, const Length& length_of, const Work& work) {
  for (std::size_t first = 0, end = 0; first < rows.size(); first = end) {
    std::size_t tokens = length_of(rows[end++]);
    while (end < rows.size() && (tokens += length_of(rows[end])) <= most) ++end;
    work(first, end - first);
  }
}

}  // namespace imf
