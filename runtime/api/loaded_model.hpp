// What lies behind a `Model`, whichever engine runs it.
#pragma once

#include <functional>

#include "archive/manifest.hpp"
#include "schedule/scheduler.hpp"
#include "text/profile.hpp"

namespace imf {

/// The loader is called last, so that any other fault is found before the weights are read.
using EngineLoader = std::function<std::shared_ptr<const Engine>()>;

/// How many threads an engine gets, for the `threads` of `ModelOptions`.
int engine_threads(int requested);

/// The zip's own profile, with the fallback for whatever that leaves unsaid. Throws InputError if
/// it is malformed.
Profile profile_of(const Manifest& manifest, const Metadata& metadata);

/// Loads the engine, and wraps it in the decoding that suits the zip's kind.
Scheduler make_scheduler(const Manifest& manifest, const EngineLoader& load_engine,
                         bool share_batches = false);

/// Of the options, it takes `lexicon` and `share_batches`.
Model make_model(const Manifest& manifest, const ModelOptions& options,
                 const EngineLoader& load_engine, std::vector<std::string> warnings = {});

}  // namespace imf
