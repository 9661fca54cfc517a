// Seeded property tests, through RapidCheck.
#pragma once

#include <rapidcheck.h>
#include <rapidcheck/detail/TestListenerAdapter.h>

#include <cstdlib>
#include <iostream>
#include <string>
#include <vector>

namespace imf {

template <typename Property>
bool holds(Property property, int cases = 400) {
  ::setenv("RC_PARAMS", "seed=20", 0);
  rc::detail::TestParams params = rc::detail::configuration().testParams;
  params.maxSuccess = cases;
  rc::detail::TestListenerAdapter silent;
  const rc::detail::TestResult result =
      rc::detail::checkTestable(std::move(property), rc::detail::TestMetadata(), params, silent);
  if (result.is<rc::detail::SuccessResult>()) return true;
  rc::detail::printResultMessage(result, std::cerr);
  return false;
}

inline int pick(int least, int most) {
  return *rc::gen::resize(100, rc::gen::inRange(least, most + 1));
}

/// Up to `most` of these pieces, joined.
inline std::string text_from(const std::vector<std::string>& pieces, int least, int most) {
  std::string text;
  for (int count = pick(least, most); count > 0; --count)
    text += pieces[pick(0, static_cast<int>(pieces.size()) - 1)];
  return text;
}

inline std::string damaged(std::string bytes) {
  for (int edits = pick(1, 3); edits > 0 && !bytes.empty(); --edits) {
    const int at = pick(0, static_cast<int>(bytes.size()) - 1);
    const int kind = pick(0, 9);
    if (kind == 0) bytes.resize(at);
    if (kind == 1) bytes.erase(at, 1);
    if (kind >= 2) bytes[at] = static_cast<char>(kind < 6 ? pick('0', '9') : pick(0, 255));
  }
  return bytes;
}

}  // namespace imf
