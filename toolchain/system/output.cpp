#include "system/output.hpp"

#include "base/errors.hpp"
#include "front_end/output.hpp"
#include "system/foreign_files.hpp"
#include "system/scratch.hpp"

namespace imf {

void require_no_overwrite(const std::vector<fs::path>& outputs,
                          const std::vector<fs::path>& inputs) {
  for (const fs::path& output : outputs) {
    for (const fs::path& input : inputs) {
      if (!would_overwrite(output, input)) continue;
      throw UsageError(
          fmt::format("writing {} would overwrite {}, which is an input; choose another name",
                      output == "-" ? "standard output" : output.string(),
                      input == "-" ? "standard input" : input.string()));
    }
  }
}

void require_folder_name(const fs::path& out, std::string_view contents) {
  if (out.empty() || out == "-")
    throw UsageError(fmt::format("name the folder for the {} with `out`", contents));
}

OutputFile::OutputFile(fs::path destination)
    : destination_(std::move(destination)),
      file_(is_stream(destination_) ? temporary_folder() / "imf-output" : destination_) {
  refuse_foreign_name(destination_);
}

void OutputFile::commit(const Progress& progress) {
  if (file_.destination() == destination_) return file_.commit();
  file_.flush();
  Meter meter(progress, "writing", 0);
  append_to_stream(destination_, InputFile(file_.temporary()), meter.ticker());
}

struct OutputWriter::State : OutputFile {
  using OutputFile::OutputFile;
};

OutputWriter::OutputWriter(const fs::path& path, const std::vector<fs::path>& inputs) {
  require_no_overwrite({path}, inputs);
  state_ = std::make_unique<State>(path);
}

OutputWriter::~OutputWriter() = default;

void OutputWriter::write(std::string_view bytes) { state_->file().write(bytes); }
void OutputWriter::commit(const Progress& progress) { state_->commit(progress); }

}  // namespace imf
