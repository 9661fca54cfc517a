#include "export/kept_evidence.hpp"

#include <algorithm>

#include "api/text_record.hpp"
#include "gate/text_profile.hpp"
#include "package/provenance.hpp"

namespace imf {

Metadata with_evidence_of(const Metadata& gated, Metadata fresh) {
  fresh.parity = gated.parity;
  std::ranges::copy_if(gated.metrics, std::back_inserter(fresh.metrics), is_own_metric);
  if (gated.text_learned.is_map())
    put_learned_text(fresh, gated.text_learned, authors_text_keys(fresh.text, fresh.text_learned));
  for (const auto& [key, field] : kGuessedKeys) {
    if (!fresh.is_guess(key) || gated.is_guess(key) || (gated.*field).empty()) continue;
    fresh.*field = gated.*field;
    std::erase(fresh.export_record().guessed, key);
  }
  return fresh;
}

}  // namespace imf
