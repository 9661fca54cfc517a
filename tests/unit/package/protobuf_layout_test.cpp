#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

namespace imf {
namespace {

TEST(ProtobufLayout, TheHeadersAndTheLibraryAgreeOnAMessagesSize) {
  EXPECT_EQ(onnx::ValueInfoProto().SpaceUsedLong(), sizeof(onnx::ValueInfoProto));
}

}  // namespace
}  // namespace imf
