// What people read about a published zip: release notes and model cards, in Markdown.
#pragma once

#include <string>

#include "catalog/release_folder.hpp"

namespace imf {

/// A heading, and a table of the zip's task, size, metrics, parity, digest and licence.
std::string notes_for(const ReleaseZip& zip);

std::string index_notes(const std::string& url, const std::string& sha256);

/// The README.md of the hub repository that holds the zip under this key, at this URL.
std::string model_card(const ReleaseZip& zip, const std::string& key, const std::string& url);

}  // namespace imf
