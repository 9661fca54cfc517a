#include "imf/common.hpp"

namespace imf {

std::string version() { return IMF_VERSION; }

}  // namespace imf
