// The reference is the oracle of the logits, and finite differences are that of the gradients.
#include <gtest/gtest.h>

#include "calibrate/taped_model.hpp"
#include "matrices.hpp"
#include "reference/reference.hpp"
#include "source/open.hpp"

namespace imf {
namespace {

void expect_the_references_logits(const CheckpointSource& source,
                                  const std::vector<ForcedRow>& rows) {
  const auto weights = open_weights(source, 1, {});
  Meter meter;
  const auto reference = load_reference(*weights, 1, {});
  std::vector<float> expected;
  for (const Logits& own :
       forced_logits(*reference, rows, encode_rows(*reference, rows, meter), meter))
    expected.insert(expected.end(), own.values.begin(), own.values.end());
  Algebra algebra(2);
  Tape tape(weights->config(), algebra, 2, meter);
  TapedModel model(*weights, [](const std::string&) { return Tape::Watcher(); }, {});
  const Dense& actual = model.logits(tape, rows).values;
  ASSERT_EQ(actual.rows * actual.columns, expected.size());
  EXPECT_LT(largest_gap(actual, Dense(expected, actual.columns)), 1e-3);
}

TEST(Tape, GivesTheReferencesLogitsForBothKinds) {
  const std::vector<ForcedRow> words{{tokenize("мир"), shift_right(tokenize("mir"))},
                                     {tokenize("да"), {kPadToken}}};
  expect_the_references_logits({.location = IMF_EXAMPLE "/checkpoint"}, words);
  expect_the_references_logits(
      {.location = IMF_EXAMPLE "/checkpoint", .start_token = 7, .input_eos = false, .prefix = "a:"},
      words);
  const std::string plane = IMF_EXAMPLE "/../arab-plane/";
  expect_the_references_logits({.location = plane + "model.pt", .base = plane + "backbone"},
                               {{tokenize("سن"), {0, 1, 2, 11}}, {tokenize("a"), {11}}});
}

TEST(Tape, GradientsAreTheSlopesOfALayer) {
  const Config config{.d_kv = 3,
                      .num_heads = 2,
                      .max_distance = 1,
                      .activation = Activation::gelu_tanh,
                      .prefix = {},
                      .prefix_ids = {}};
  const Dense start = random_matrix(5, 6, 1), stacked = random_matrix(18, 6, 2);
  const Dense gate = random_matrix(6, 6, 3), seeds = random_matrix(5, 6, 4);
  const std::vector<float> gains{0.2F, 0.3F, 0.4F, 0.1F, 0.5F, 0.3F}, bias{1, 0, -1, 0, 2, 1};
  const std::vector<TokenRange> sequences{{0, 3}, {3, 5}};
  Algebra algebra(1);
  Meter meter;
  std::vector<float> found;
  const auto loss_at = [&](const std::vector<float>& values) {
    Tape tape(config, algebra, 1, meter);
    const Tape::Watcher none = [](const DenseView&, const DenseView&) {};
    Activations& x =
        tape.input(Dense(values, 6), [&](const DenseView&, const DenseView& gradients) {
          const Dense copy(5, 6);
          copy_into(gradients, copy);
          found = copy.flat();
        });
    Activations& qkv = tape.linear(tape.rms_norm(x, gains), stacked, none);
    Activations& context = tape.attend({qkv}, {qkv, 6}, {qkv, 12}, {sequences, sequences, bias});
    Activations& out =
        tape.linear(tape.activate(context, &tape.linear(context, gate, none)), gate, none, &x);
    const float loss = dot(out.values.flat().data(), seeds.flat().data(), 30);
    copy_into(seeds, out.needed_gradients());
    tape.backward();
    return loss;
  };
  loss_at(start.flat());
  const std::vector<float> gradients = found;
  for (std::size_t at = 0; at < gradients.size(); ++at) {
    std::vector<float> above = start.flat(), below = above;
    above[at] += 0.005F;
    below[at] -= 0.005F;
    EXPECT_NEAR(gradients[at], (loss_at(above) - loss_at(below)) / 0.01F,
                0.01 + 0.01 * std::abs(gradients[at]))
        << at;
  }
}

}  // namespace
}  // namespace imf
