// Flags that several commands share.
#pragma once

#include "command.hpp"
#include "imf/archive.hpp"
#include "imf/gate.hpp"
#include "imf/options.hpp"
#include "imf/scores.hpp"

namespace imf::cli {

/// `name` is "checkpoint" for a positional, or "--checkpoint".
void add_checkpoint(Command& command, const std::string& name, CheckpointSource& source,
                    Need need = Need::required);
Invocation invocation_of(const Command& command);
void add_gate(Command& command, Need test_data, GateOptions& gate);
void add_shard(Command& command, std::optional<Shard>& shard);
void add_test_data(Command& command, Need need, DataFile& data, std::size_t& limit);
void add_scoring(Command& command, ScoreOptions& scoring);
/// `files` may be repeated. The flags that say how to read the files are added too. Their names
/// start with `owner` if a command reads a second kind of file.
void add_data(Command& command, const Flag& files, DataFile& data, const std::string& owner = {});
void add_loading(Command& command, ModelOptions& load);
Lexicon lexicon_named(const std::string& path);
void add_prefix_column(Command& command, DataFile& data);
/// Adds a flag for each decoding option.
void add_decoding(Command& command, OptionValues& values);
void add_loop_guard(Command& command, bool& loop_guard);
void add_max_len(Command& command, int& max_len, const std::string& usual);
void add_threads(Command& command, int& threads);
void add_compress(Command& command, Compression& compression);

}  // namespace imf::cli
