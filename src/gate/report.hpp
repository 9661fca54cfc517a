#pragma once

#include <string>
#include <vector>

#include "gate/verdict.hpp"

namespace imf {

struct ReportSubject {
  std::string checkpoint, weights_digest, test_data;
};

/// One page with no scripts and no links out.
std::string html_report(const std::vector<Verdict>& verdicts, const ReportSubject& subject);

}  // namespace imf
