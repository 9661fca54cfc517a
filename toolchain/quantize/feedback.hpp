// Rounding with error feedback: each weight makes up for the errors of those before it. GPTQ does
// that along a matrix's inputs, and this does it along the outputs too.
#pragma once

#include <array>
#include <span>

#include "algebra/algebra.hpp"
#include "base/cpu.hpp"

namespace imf {

class Feedback {
 public:
  /// Moments, and what balancing has multiplied the weights by on that side, if anything.
  struct Side {
    DenseView moments;
    std::span<const float> factors{};
  };

  /// `outputs` may have no moments. The inputs are rotated in blocks of `rotation`.
  Feedback(const Side& inputs, std::int64_t rotation, const Side& outputs, std::size_t output_count,
           Algebra& algebra);

  /// The divergence that errors of variance 1 in this output's weights cause, after feedback.
  [[nodiscard]] double harm_of(std::size_t output) const { return harms_[output]; }

  /// `rows` is [outputs, inputs]. round(input, output, wish, wishes) stores one weight, and returns
  /// the stored value. `wish` is the desired value after feedback, and `wishes` is that output's
  /// column, with a value for each earlier input.
  template <typename Round>
  void apply(std::span<const float> rows, const Round& round) const {
    const auto choose = [&](std::size_t input, std::size_t first, const DenseView& wishes) {
      vectorized([&] {
        std::array<float, kOutputGroup> shifts{};
        for (std::size_t i = wishes.columns; i-- > 0;) {
          float& wish = wishes[input][i];
          const float value =
              round(input, first + i, wish + shifts[i], wishes.columns_between(i, i + 1));
          for (std::size_t at = 0; at < i && output_shares_.rows > 0; at += kPanel)
            add_multiple(&shifts[at], output_shares_[first + i] + at, wish - value);
          wish = value;
        }
      });
    };
    algebra_.feed_back(upper_, transpose_of(Dense(rows, upper_.rows)), choose);
  }

 private:
  /// Returns the harm of errors of variance 1 in all inputs of an output.
  double factor_inputs(const Side& inputs, std::int64_t rotation);
  void factor_outputs(const Side& outputs);

  Algebra& algebra_;
  Dense upper_, output_shares_;
  std::vector<double> harms_;
};

}  // namespace imf
