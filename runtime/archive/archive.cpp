#include "archive/archive.hpp"

#include <algorithm>

namespace imf {

std::vector<ZipEntry> Archive::graphs() const {
  std::vector<ZipEntry> graphs;
  std::ranges::copy_if(zip_->entries(), std::back_inserter(graphs), is_graph);
  return graphs;
}

const ZipEntry* Archive::member(const std::string& name) const {
  return zip_->find(metadata().stored_name(name));
}

void Archive::walk_graph(const ZipEntry& graph, Meter& meter,
                         const std::function<void(GraphInput&)>& walk) const {
  check_graph_size(name(), graph);
  GraphInput input(zip_->open(graph, codecs_), codecs_, meter);
  try {
    walk(input);
  } catch (const InputError&) {
    check_digest(graph.name, input.finish());
    throw;
  }
  check_digest(graph.name, input.finish());
}

}  // namespace imf
