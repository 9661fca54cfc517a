// The whole public API.
#pragma once

#include "imf/archive.hpp"
#include "imf/checkpoint.hpp"
#include "imf/common.hpp"
#include "imf/conformance.hpp"
#include "imf/eval.hpp"
#include "imf/export.hpp"
#include "imf/gate.hpp"
#include "imf/inputs.hpp"
#include "imf/model.hpp"
#include "imf/options.hpp"
#include "imf/publish.hpp"
#include "imf/registry.hpp"
#include "imf/report.hpp"
#include "imf/scores.hpp"
#include "imf/text.hpp"
