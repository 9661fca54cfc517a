// A model's zip, in a file or in memory. Digests are checked as graphs are read.
#pragma once

#include <functional>
#include <memory>

#include "archive/graph_input.hpp"
#include "archive/manifest.hpp"
#include "archive/zip_reader.hpp"

namespace imf {

class Archive : public Manifest {
 public:
  explicit Archive(std::unique_ptr<const ZipReader> zip, const Codecs& codecs = portable_codecs())
      : Manifest(*zip), zip_(std::move(zip)), codecs_(codecs) {}

  [[nodiscard]] const ZipReader& zip() const { return *zip_; }
  [[nodiscard]] const Codecs& codecs() const { return codecs_; }
  /// Every member that is a graph, whether or not runtimes run it.
  [[nodiscard]] std::vector<ZipEntry> graphs() const;
  /// Finds one of the kind's members, under whichever name it is stored. Null if it is absent.
  [[nodiscard]] const ZipEntry* member(const std::string& name) const;
  [[nodiscard]] const ZipEntry& encoder() const {
    return *member(metadata().kind->graphs[0].member);
  }

  /// Lets `walk` read as much of a graph as it likes. The digest is checked at the end, and a
  /// mismatch is thrown in place of any InputError from `walk`.
  void walk_graph(const ZipEntry& graph, Meter& meter,
                  const std::function<void(GraphInput&)>& walk) const;

 private:
  std::unique_ptr<const ZipReader> zip_;
  const Codecs& codecs_;
};

}  // namespace imf
