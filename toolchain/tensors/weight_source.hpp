// A T5's config and tensors, whatever files they are in.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "system/paths.hpp"
#include "t5/layout.hpp"

namespace imf {

/// Opening a source checks every name, type and shape. All its methods are then thread-safe.
class WeightSource {
 public:
  /// How the files hold a tensor. Several tensors of the layout may share one.
  struct Storage {
    std::string name, dtype;
  };
  /// Text that the model knows as one id.
  struct Token {
    std::string text;
    int id = 0;
  };

  virtual ~WeightSource() = default;

  /// As the user gave it, for messages.
  [[nodiscard]] virtual const std::string& name() const = 0;
  [[nodiscard]] virtual const Config& config() const = 0;
  [[nodiscard]] virtual const Layout& layout() const = 0;
  /// The values as fp32, row by row. Nothing is kept, so a model of any size streams through.
  [[nodiscard]] virtual std::vector<float> read(const TensorSpec& spec) const = 0;

  /// The marks of each class, if it is a classifier.
  [[nodiscard]] virtual std::vector<std::string> classes() const { return {}; }

  /// The digest of the weights that these were exported from, if they cannot give it themselves.
  [[nodiscard]] virtual std::string inherited_digest() const { return {}; }
  [[nodiscard]] virtual Storage storage(const TensorSpec& spec) const = 0;
  /// For example "safetensors, 3 shards".
  [[nodiscard]] virtual const std::string& file_form() const = 0;
  /// Lists every file that affects the result.
  [[nodiscard]] virtual const std::vector<fs::path>& files() const = 0;
  /// Throws if a file was written to since it was opened, as by training that is still running.
  virtual void require_unchanged() const = 0;

  /// Warnings of how IMF runtimes may give different text from what the model's owner sees.
  [[nodiscard]] virtual const std::vector<std::string>& warnings() const = 0;
  /// The first part of `text` that the model was not trained to read as bytes.
  [[nodiscard]] virtual std::optional<Token> first_added_token(std::string_view text) const = 0;
};

}  // namespace imf
