// A model with fewer feed-forward neurons. Every layer keeps the same number, so the model is still
// a plain T5.
#pragma once

#include <map>

#include "base/meter.hpp"
#include "quantize/rounding.hpp"
#include "tensors/weight_source.hpp"

namespace imf {

/// Returns the number of neurons for this percentage, in whole blocks of the rotation.
std::int64_t neurons_kept(const Config& config, double percent);

/// The neurons of each `wo`, by its name. For any n from `fewest` up, the first n are the best to
/// keep.
using NeuronOrders = std::map<std::string, std::vector<std::size_t>>;

NeuronOrders order_all_neurons(const WeightSource& weights, const Moments& moments,
                               std::int64_t fewest, int threads, const Progress& progress);

/// Each `wo` is fitted again by least squares, so that the neurons that stay make up for the
/// others.
class PrunedWeights final : public WeightSource {
 public:
  /// `whole` must outlive it, and has the digest `digest`.
  PrunedWeights(const WeightSource& whole, std::string digest, Moments moments,
                const NeuronOrders& orders, std::int64_t kept, int threads,
                const Progress& progress);

  /// Returns the whole model's moments, without the dropped neurons.
  [[nodiscard]] const Moments& moments() const { return moments_; }

  [[nodiscard]] const Config& config() const override { return config_; }
  [[nodiscard]] const Layout& layout() const override { return layout_; }
  [[nodiscard]] std::vector<float> read(const TensorSpec& spec) const override;
  /// The gate compares a pruned model's zips with the whole model.
  [[nodiscard]] std::string inherited_digest() const override { return digest_; }

  [[nodiscard]] const std::string& name() const override { return whole_.name(); }
  [[nodiscard]] std::vector<std::string> classes() const override { return whole_.classes(); }
  [[nodiscard]] Storage storage(const TensorSpec& spec) const override {
    return whole_.storage(spec);
  }
  [[nodiscard]] const std::string& file_form() const override { return whole_.file_form(); }
  [[nodiscard]] const std::vector<fs::path>& files() const override { return whole_.files(); }
  void require_unchanged() const override { whole_.require_unchanged(); }
  [[nodiscard]] const std::vector<std::string>& warnings() const override {
    return whole_.warnings();
  }
  [[nodiscard]] std::optional<Token> first_added_token(std::string_view text) const override {
    return whole_.first_added_token(text);
  }

 private:
  const WeightSource& whole_;
  std::string digest_;
  Config config_;
  Layout layout_;
  Moments moments_;
  // By tensor name.
  std::map<std::string, std::vector<std::size_t>> kept_rows_;
  std::map<std::string, std::vector<float>> refitted_;
};

}  // namespace imf
