// Flags that several commands share.
#pragma once

#include "command.hpp"
#include "imf/archive.hpp"
#include "imf/gate.hpp"

namespace imf::cli {

/// `name` is "checkpoint" for a positional, or "--checkpoint".
void add_checkpoint(Command& command, const std::string& name, CheckpointSource& source);
void add_gate(Command& command, Need test_data, GateOptions& gate);
void add_data_layout(Command& command, DataFile& file);
void add_max_len(Command& command, int& max_len);
void add_threads(Command& command, int& threads);
void add_compress(Command& command, Compression& compression);

}  // namespace imf::cli
