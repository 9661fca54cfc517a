// The names and numbers of IMF v1 and of plane zips, which writers and readers must agree on.
#pragma once

#include <cstdint>
#include <string>

namespace imf {

inline constexpr const char* kFormatName = "imf-v1";
inline constexpr const char* kTokenizerName = "bytes";

inline constexpr const char* kEncoderMember = "encoder.onnx";
inline constexpr const char* kPlainDecoderMember = "decoder.onnx";
inline constexpr const char* kKvDecoderMember = "decoder-kv.onnx";
inline constexpr const char* kPlaneMember = "plane.onnx";
inline constexpr const char* kClassesMember = "classes.json";
inline constexpr const char* kMetadataMember = "metadata.yaml";
inline constexpr const char* kReadmeMember = "README.md";

inline constexpr const char* kDigestsKey = "sha256";
inline constexpr const char* kTextKey = "imf_text";
/// This key holds a copy of the values learned from test data, to tell them from the author's.
inline constexpr const char* kLearnedKey = "imf_text_learned";
inline constexpr const char* kPassesKey = "k_passes";
inline constexpr int kMostPasses = 64;

inline constexpr const char* kIdsInput = "input_ids";
inline constexpr const char* kSourceInput = "encoder_hidden_states";
inline constexpr const char* kEncoderOutput = "last_hidden_state";
inline constexpr const char* kLogitsOutput = "logits";
inline constexpr const char* kPlanesInput = "plane_ids";
inline constexpr const char* kClassLogitsOutput = "class_logits";

/// The name of the index-th cache tensor. `tense` is "past" or "present".
inline std::string cache_name(const std::string& tense, std::size_t index) {
  return tense + (index % 2 == 0 ? "_key_" : "_value_") + std::to_string(index / 2);
}

inline constexpr int kOpset = 14;
inline constexpr int kIrVersion = 7;
inline constexpr const char* kInt4Domain = "com.microsoft";
inline constexpr const char* kInt4Operator = "MatMulNBits";
/// Protobuf cannot parse more.
inline constexpr std::uint64_t kMaxGraphBytes = INT32_MAX;

// ONNX metadata that only imf's own graphs carry.
inline constexpr const char* kWeightsKey = "imf.weights_sha256";
inline constexpr const char* kPaddingKey = "imf.padding";
inline constexpr const char* kPaddingValue = "masked";
inline constexpr const char* kConfigKey = "imf.config";
inline constexpr const char* kLayoutKey = "imf.layout";
/// Raise it with any change to the graphs' nodes or weights. That makes `imf build` rebuild.
inline constexpr int kLayoutRevision = 1;

}  // namespace imf
