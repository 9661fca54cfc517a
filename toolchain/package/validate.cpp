#include <algorithm>
#include <set>

#include "archive/names.hpp"
#include "base/errors.hpp"
#include "base/parallel.hpp"
#include "package/kind_rules.hpp"
#include "package/metadata_rules.hpp"
#include "package/onnx_member.hpp"
#include "package/package.hpp"
#include "package/provenance.hpp"

namespace imf {
namespace {

// Where metadata.yaml cannot be read, the checks that need it are left out.
using MaybeMetadata = std::optional<Metadata>;

const Metadata& or_empty(const MaybeMetadata& metadata) {
  static const Metadata empty;
  return metadata ? *metadata : empty;
}

void check_member_list(const ZipReader& zip, const MaybeMetadata& read, bool strict,
                       Validation& result) {
  const Metadata& metadata = or_empty(read);
  const ModelKind& kind = *metadata.kind;
  std::vector<std::string> missing = missing_members(zip, metadata);
  if ((strict || rules_of(kind).needs_readme) && zip.find(kReadmeMember) == nullptr)
    missing.emplace_back(kReadmeMember);
  for (const std::string& member : missing)
    result.errors.push_back(fmt::format("{} is missing; add it", excerpt(member)));
  const std::string encoder = kind.graphs[0].member;
  if (metadata.digests_key != kind.digests_key || metadata.stored_name(encoder) != encoder) {
    result.warnings.push_back(fmt::format(
        "not every runtime reads a zip without {} and its digest under '{}'; imf pack writes it so",
        encoder, kind.digests_key));
  }
  const bool has_kv = zip.find(kKvDecoderMember) != nullptr;
  if (metadata.decoder == Decoder::kv && !has_kv) {
    result.errors.emplace_back("decoder-kv.onnx is missing; add it, or say 'decoder: plain'");
  }
  if (metadata.decoder == Decoder::plain && has_kv) {
    result.warnings.emplace_back(
        "decoder-kv.onnx is present, but 'decoder: plain' makes runtimes ignore it");
  }
  if (zip.find("vocabs.yaml") != nullptr && read) {
    result.errors.emplace_back(
        "vocabs.yaml belongs to the legacy format; re-export the checkpoint");
  }
  std::ranges::copy(absent_member_faults(zip, metadata), std::back_inserter(result.errors));
}

void check_provenance(const Metadata& metadata, bool strict, Validation& result) {
  for (const std::string& fault : stale_evidence(metadata))
    result.errors.push_back("metadata.yaml: " + fault);
  for (const char* member : metadata.kind->members()) {
    if (was_edited(metadata, member))
      result.warnings.push_back(fmt::format("{} was edited after imf exported it", member));
  }
  if (strict && metadata.parity && metadata.parity->reference_precision) {
    result.warnings.push_back(
        fmt::format("its parity is with weights that were recovered from an {} zip, and not with "
                    "the checkpoint",
                    to_string(*metadata.parity->reference_precision)));
  }
  if (strict && metadata.parity && !metadata.parity->measured) {
    result.warnings.emplace_back(
        "its parity record does not name the graphs that it was measured on; run imf parity to "
        "bind it to these");
  }
}

GraphReview review_member(const ZipReader& zip, const ZipEntry& entry,
                          const MaybeMetadata& metadata, Meter& meter) {
  GraphReview review;
  try {
    if (!entry.portable) {
      review.faults.push_back(excerpt(entry.name) +
                              " is encrypted, or neither stored nor deflated; pack it again");
    } else if (is_graph(entry)) {
      review = review_graph(zip, entry, or_empty(metadata), meter);
      const std::string fault = metadata ? digest_fault(*metadata, entry.name, review.sha256) : "";
      if (!fault.empty()) review.faults.insert(review.faults.begin(), fault);
    } else if (entry.name != kMetadataMember) {
      zip.stream(entry, [&](std::string_view piece) { meter.advance(piece.size()); });
    }
  } catch (const InputError& error) {
    review.faults.push_back(cause_of(error, zip.name()));
  }
  return review;
}

/// Compares the metadata with what the graphs show together.
void check_claims(const Metadata& metadata, const std::vector<ZipEntry>& entries,
                  const std::vector<GraphReview>& reviews, Validation& result) {
  std::set<std::string> checkpoints;
  std::optional<Precision> coarsest;
  for (std::size_t i = 0; i < entries.size(); ++i) {
    if (metadata.kind->graph(entries[i].name) != nullptr)
      coarsest = std::max(coarsest, reviews[i].precision);
    const GraphRecord& record = reviews[i].record;
    if (record.weights_sha256.empty()) continue;
    checkpoints.insert(record.weights_sha256);
    const std::optional<std::string> prefix =
        metadata.exported ? metadata.exported->prefix : std::nullopt;
    if (entries[i].name == kEncoderMember && prefix && *prefix != record.prefix) {
      result.errors.push_back(fmt::format(
          "metadata.yaml gives the prefix '{}', but the encoder has '{}'; remove {} from it",
          excerpt(*prefix), excerpt(record.prefix), kExportKey));
    }
  }
  if (checkpoints.size() > 1) {
    result.errors.emplace_back("its graphs come from different checkpoints; export them together");
  }
  if (const std::optional<Precision> claimed = metadata.precision;
      claimed && coarsest && claimed != coarsest) {
    result.errors.push_back(
        fmt::format("metadata.yaml says 'precision: {}', but the graphs are {}; correct it",
                    to_string(*claimed), to_string(*coarsest)));
  }
}

void check_class_list(const ZipReader& zip, const Metadata& metadata,
                      const std::vector<GraphReview>& reviews, Validation& result) try {
  const ZipEntry* entry = zip.find(kClassesMember);
  if (entry == nullptr || !needs_digest(*entry, metadata) ||
      !reviews[entry - zip.entries().data()].faults.empty())
    return;
  const Classes classes = read_classes(zip, metadata);
  for (const GraphReview& review : reviews) {
    if (review.class_count > 0) require_class_count(classes, review.class_count, zip.name());
  }
} catch (const InputError& error) {
  result.errors.push_back(cause_of(error, zip.name()));
}

void check_contents(const ZipReader& zip, const MaybeMetadata& metadata, const Progress& progress,
                    Validation& result) {
  const std::vector<ZipEntry>& entries = zip.entries();
  std::uint64_t total = 0;
  for (const ZipEntry& entry : entries) total += entry.name == kMetadataMember ? 0 : entry.size;
  Meter meter(progress, "validating", total);
  std::vector<GraphReview> reviews(entries.size());
  parallel_for(entries.size(), 0, meter, [&](std::size_t i) {
    reviews[i] = review_member(zip, entries[i], metadata, meter);
  });
  for (const GraphReview& review : reviews)
    result.errors.insert(result.errors.end(), review.faults.begin(), review.faults.end());
  check_claims(or_empty(metadata), entries, reviews, result);
  check_class_list(zip, or_empty(metadata), reviews, result);
}

}  // namespace

Validation validate(const fs::path& path, bool strict, const Progress& progress) {
  Validation result;
  std::optional<ZipReader> zip;
  MaybeMetadata metadata;
  try {
    metadata = read_zip_metadata(zip.emplace(path));
  } catch (const InputError& error) {
    result.errors.push_back(cause_of(error, path));
  }
  if (!zip) return result;
  if (metadata) {
    for (const std::string& fault : metadata_faults(*metadata)) {
      result.errors.push_back("metadata.yaml: " + fault);
    }
    check_provenance(*metadata, strict, result);
  }
  check_member_list(*zip, metadata, strict, result);
  check_contents(*zip, metadata, progress, result);
  if (strict && metadata) {
    std::ranges::copy(release_faults(*metadata), std::back_inserter(result.errors));
  }
  return result;
}

}  // namespace imf
