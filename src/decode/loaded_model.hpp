// What lies behind a `Model`.
#pragma once

#include "decode/scheduler.hpp"
#include "package/package.hpp"
#include "text/profile.hpp"

namespace imf {

/// The zip's own profile, with the fallback for whatever that leaves unsaid. Throws InputError if
/// it is malformed.
Profile profile_of(const Package& package, const Metadata& metadata);

/// The engine that the options choose, behind the decoding of the zip's kind.
Scheduler load_scheduler(const Package& package, const ModelOptions& options);

}  // namespace imf
