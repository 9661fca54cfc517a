#pragma once

#include "hub/folder.hpp"

namespace imf {

/// A Hugging Face repository, read through the cache that the Python client also uses.
std::unique_ptr<Folder> open_hub(const std::string& repository, const std::string& revision,
                                 const fs::path& subfolder, const Progress& progress);

}  // namespace imf
