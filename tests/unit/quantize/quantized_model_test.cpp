#include "quantize/quantized_model.hpp"

#include <gtest/gtest.h>

#include "source/open.hpp"

namespace imf {
namespace {

TEST(QuantizedModel, WhatTwoGraphsStoreIsRoundedOnceAndThenLetGo) {
  const auto weights = open_weights({.location = IMF_EXAMPLE "/checkpoint"}, 1, {});
  const Survey survey = survey_weights(*weights, 1, {});
  QuantizedModel model(*weights, survey, Precision::int8);
  const TensorSpec& spec = weights->layout().decoder.layers[0].self.o;
  const StoredMatrix plain = model.linear(spec), cached = model.linear(spec);
  const Blob first = plain.group.produce()[0];
  EXPECT_EQ(cached.group.produce()[0].owner, first.owner);
  EXPECT_EQ(first.owner.use_count(), 1);
}

}  // namespace
}  // namespace imf
