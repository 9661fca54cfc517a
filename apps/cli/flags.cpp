#include "flags.hpp"

#include <algorithm>

namespace imf::cli {

void add_checkpoint(Command& command, const std::string& name, CheckpointSource& source,
                    Need need) {
  command.add({name, "CHECKPOINT",
               "A checkpoint or LoRA adapter (a folder, a weight file, or ORG/NAME on the hub), or "
               "an old zip",
               need},
              source.location);
  command.add({"--revision", "REV", "The hub branch, tag or commit (default: main)"},
              source.revision);
  command.add({"--subfolder", "DIR", "Where the model is, inside the repository or the folder"},
              source.subfolder);
  command.add({"--base", "CHECKPOINT",
               "A LoRA adapter's base, a plane model's backbone, or the model whose config fits a "
               "weight file"},
              source.base);
  command.on(
      {"--head", "KIND",
       "The output head, if the config is ambiguous: tied, untied, tied-unscaled or untied-scaled"},
      [&](const std::string& text) { source.head = parse_head(text); });
  command.on(
      {"--start-token", "ID", "Overrides decoder_start_token_id"}, [&](const std::string& text) {
        source.start_token = static_cast<int>(parse_number("--start-token", text, INT32_MAX));
      });
  command.add_switch("--no-input-eos", "The model was trained without a trailing end token",
                     source.input_eos);
  command.add({"--prefix", "TEXT", "A tag or other text that the encoder puts before every input"},
              source.prefix);
  command.add_switch("--assume-bytes",
                     "The model takes UTF-8 bytes, whatever its tokenizer files say",
                     source.assume_bytes);
  command.add_switch("--assume-greedy",
                     "The model is right without its forced or suppressed tokens",
                     source.assume_greedy);
  command.add_switch("--drop-tensors",
                     "The model runs without the further tensors of its weight file",
                     source.drop_tensors);
}

Invocation invocation_of(const Command& command) {
  return {command.line(), [](std::string_view message) { return with_flags(message); }};
}

void add_gate(Command& command, Need test_data, GateOptions& gate) {
  add_test_data(command, test_data, gate.test_data, gate.limit);
  add_max_len(command, gate.max_len, "256 if all the gold fits, else auto");
  command.add({"--report", "FILE.html", "Write the gate's report as a web page"}, gate.report);
  gate.invocation = invocation_of(command);
  add_scoring(command, gate.scoring);
  command.on(
      {"--mismatch-max", "PERCENT", "Fail if more of the rows differ from the reference"},
      [&](const std::string& text) { gate.mismatch_max = parse_percent("--mismatch-max", text); });
  command.on_each(
      {"--metrics", "LIST", "The scores to write into the metadata, as in cer,exact_match"},
      [&](const std::string& list) {
        for (const std::string& name : split_list(list)) gate.metrics.push_back(parse_score(name));
      });
}

void add_shard(Command& command, std::optional<Shard>& shard) {
  command.on(
      {"--shard", "I/N",
       "Run and store only shard I of N of the gate; a later call without --shard combines them"},
      [&](const std::string& text) {
        const std::size_t slash = text.find('/');
        if (slash == std::string::npos) throw UsageError("--shard takes I/N, as in 1/4");
        shard = {static_cast<int>(parse_number("--shard", text.substr(0, slash), INT32_MAX)),
                 static_cast<int>(parse_number("--shard", text.substr(slash + 1), INT32_MAX))};
      });
}

void add_test_data(Command& command, Need need, DataFile& data, std::size_t& limit) {
  add_data(command,
           {"--test-data", "FILE",
            "Inputs with their expected answers (the gold), in JSON, CSV, TSV or as in CMUdict, or "
            "the gold alone",
            need},
           data);
  command.on_each({"--inputs", "FILE",
                   "The inputs, line by line, for test data that has only the expected answers"},
                  [&data](const std::string& text) {
                    if (text.empty()) throw UsageError("--inputs is empty; give it a path");
                    data.input_paths.emplace_back(text);
                  });
  command.add({"--target-column", "NAME", "The targets' column or key, by name or number"},
              data.target_column);
  command.add({"--target-separator", "TEXT",
               "Split each target there into several right answers; the closest counts"},
              data.target_separator);
  command.add({"--limit", "N", "Use the first N rows only"}, limit);
}

void add_scoring(Command& command, ScoreOptions& scoring) {
  command.on({"--convention", "row-mean|corpus-level", "Of CER, WER and PER (default: row-mean)"},
             [&](const std::string& text) { scoring.convention = parse_convention(text); });
  command.on({"--phonemes", "auto|spaces|characters",
              "What PER counts: the pieces between spaces, or characters (default: auto)"},
             [&](const std::string& text) { scoring.phonemes = parse_phonemes(text); });
  for (const Score score : kScores) {
    std::string flag = "--" + limit_name(score);
    std::ranges::replace(flag, '_', '-');
    command.on({flag, "PERCENT", "Fail if " + to_string(score) + " is worse than this"},
               [&scoring, score, flag](const std::string& text) {
                 scoring.limits[score] = parse_percent(flag, text);
               });
  }
}

void add_data(Command& command, const Flag& files, DataFile& data, const std::string& owner) {
  command.on_each({files.name, files.kind, files.help + "; may be repeated", files.need},
                  [&data, flag = files.name](const std::string& text) {
                    if (text.empty()) throw UsageError(flag + " is empty; give it a path");
                    data.paths.emplace_back(text);
                  });
  const std::string lead = owner.empty() ? "" : owner + "-", role = owner.empty() ? "input" : owner;
  command.on(
      {"--" + lead + "format", "FORMAT", "The file's form: auto, lines, json, table or dict"},
      [&](const std::string& text) { data.format = parse_data_format(text); });
  command.add({"--" + role + "-column", "NAME",
               "The " + role + "s' column or key: a name, outer.inner or a number"},
              data.input_column);
  command.add(
      {"--" + lead + "encoding", "NAME",
       "The file's encoding, such as cp1251 (default: UTF-8, or as its byte order mark says)"},
      data.encoding);
  command.add({"--" + lead + "separator", "CHAR|tab", "The character between a table's cells"},
              data.separator);
  command.add_switch("--no-" + lead + "header", "Every row of a table is data", data.header);
  for (const bool quotes : {false, true}) {
    command.on_switch(
        (quotes ? "--" : "--no-") + lead + "quotes",
        quotes ? "Quotes in a table are those of CSV, even where that is in doubt"
               : "Quotes in a table are text",
        [&data, quotes, lead] {
          if (data.quotes == !quotes)
            throw UsageError(fmt::format("give --{0}quotes or --no-{0}quotes, not both", lead));
          data.quotes = quotes;
        });
  }
}

void add_loading(Command& command, ModelOptions& load) {
  command.on({"--engine", "auto|native|onnx", "imf's own engine, or ONNX Runtime (default: auto)"},
             [&](const std::string& text) { load.engine = parse_engine(text); });
  command.on({"--decoder", "kv|plain", "Run this decoder graph, on ONNX Runtime"},
             [&](const std::string& text) { load.decoder = parse_decoder(text); });
  command.add({"--index", "URL_OR_PATH",
               "The model index (default: $SECRYST_INDEX, $INTERSCRIPT_ML_INDEX, "
               "$INTERSCRIPT_INDEX, or the public one)"},
              load.index);
  add_threads(command, load.threads);
}

Lexicon lexicon_named(const std::string& path) {
  if (path.empty()) throw UsageError("--lexicon is empty; give it a path");
  return read_lexicon(path);
}

void add_prefix_column(Command& command, DataFile& data) {
  command.add({"--prefix-column", "NAME", "The column or key with each row's own --prefix"},
              data.prefix_column);
}

void add_decoding(Command& command, OptionValues& values) {
  for (const DecodingOption& option : kDecodingOptions) {
    const std::string key(option.name), help(option.help);
    std::string name = key;
    std::ranges::replace(name, '_', '-');
    if (option.is<bool>()) {
      const bool usual = TranslateOptions().*std::get<0>(option.field);
      command.on_switch((usual ? "--no-" : "--") + name, help,
                        [&values, key, usual] { values[key] = !usual; });
      continue;
    }
    command.on({"--" + name, std::string(option.value_name), help},
               [&values, &option, key, name](const std::string& text) {
                 if (option.is<Lexicon>()) return void(values[key] = lexicon_named(text));
                 const bool is_word =
                     !option.is_number() || (option.takes_auto() && text == "auto");
                 values[key] = is_word ? OptionValue(text)
                                       : OptionValue(parse_number("--" + name, text, INT32_MAX));
               });
  }
}

void add_loop_guard(Command& command, bool& loop_guard) {
  command.add_switch("--loop-guard", std::string(find_decoding_option("loop_guard")->help),
                     loop_guard);
}

void add_max_len(Command& command, int& max_len, const std::string& usual) {
  command.on({"--max-len", "N|auto",
              "The cap on output tokens; auto scales it with the input (default: " + usual + ")"},
             [&](const std::string& text) {
               max_len = text == "auto"
                             ? kAutoMaxLen
                             : static_cast<int>(parse_number("--max-len", text, INT32_MAX));
             });
}

void add_threads(Command& command, int& threads) {
  command.add({"--threads", "N", "How many threads to use (default: all CPUs)"}, threads);
}

void add_compress(Command& command, Compression& compression) {
  command.on(
      {"--compress", "MODE", "auto (store float zips, deflate integer ones), store or deflate"},
      [&](const std::string& text) { compression = parse_compression(text); });
}

}  // namespace imf::cli
