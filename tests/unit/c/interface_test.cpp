#include <atomic>

#include "archive/zip_reader.hpp"
#include "base/json.hpp"
#include "base/sha256.hpp"
#include "example.hpp"
#include "imf.h"
#include "properties.hpp"

namespace imf {
namespace {

/// Gives a zip in pieces of at most `step` bytes.
struct Trickle {
  std::string_view left;
  std::size_t step = SIZE_MAX;

  static std::ptrdiff_t read(void* user, void* buffer, std::size_t size) {
    Trickle& own = *static_cast<Trickle*>(user);
    const std::size_t count = own.left.copy(static_cast<char*>(buffer), std::min(size, own.step));
    own.left.remove_prefix(count);
    return static_cast<std::ptrdiff_t>(count);
  }
};

class CInterface : public InFolder {
 protected:
  static constexpr const char* kZip = IMF_RELEASED "/0.2/release/upper/upper-1.0-int8.zip";

  void SetUp() override { ASSERT_EQ(imf_open_file(context_, kZip, nullptr, &model_), IMF_OK); }
  ~CInterface() override {
    imf_close(model_);
    imf_context_free(context_);
  }

  static std::string result_of(const imf_context* context) {
    std::size_t length = 0;
    const char* start = imf_result(context, &length);
    return {start, length};
  }
  imf_status translate(std::string_view text, const char* options = nullptr) {
    return imf_translate(context_, model_, text.data(), text.size(), options);
  }
  imf_status infer(std::string_view request) {
    return imf_infer(context_, model_, request.data(), request.size());
  }
  /// In place of the model that is open.
  imf_status reopen(std::string_view zip, bool as_stream, std::size_t step = SIZE_MAX) {
    imf_close(model_);
    Trickle trickle{zip, step};
    return as_stream ? imf_open_stream(context_, Trickle::read, &trickle, nullptr, &model_)
                     : imf_open_memory(context_, zip.data(), zip.size(), nullptr, &model_);
  }
  imf_status reopen(Trickle& zip, const Json& options) {
    imf_close(model_);
    return imf_open_stream(context_, Trickle::read, &zip, options.dump().c_str(), &model_);
  }
  /// That puts the members of an older zip in today's order.
  fs::path packed_again(const fs::path& zip) {
    const fs::path metadata = put("metadata.yaml", info(zip).metadata_yaml);
    pack({.source = zip, .metadata = metadata, .out = folder_ / "packed.zip"});
    return folder_ / "packed.zip";
  }
  imf_status find(std::string_view index, const Json& options) {
    return imf_find_model(context_, index.data(), index.size(), options.dump().c_str());
  }
  testing::AssertionResult failed(imf_status status, imf_status expected, std::string_view cause) {
    const std::string error = imf_error(context_);
    if (status == expected && error.find(cause) != std::string::npos && result_of(context_).empty())
      return testing::AssertionSuccess();
    return testing::AssertionFailure() << "status " << status << ": " << error;
  }

  imf_context* context_ = imf_context_new();
  imf_model* model_ = nullptr;
};

TEST_F(CInterface, MemoryAndAStreamGiveTheAnswersOfTheToolchain) {
  for (const std::string name :
       {"upper/upper-1.0-fp32", "upper/upper-1.0-fp16", "upper/upper-1.0-int8",
        "upper/upper-1.0-int4", "plane/arab-plane-1.0-int8"}) {
    const std::string path = IMF_RELEASED "/0.2/release/" + name + ".zip", text = "abc, كتب 1";
    const std::string expected = Model(path).translate(text).output;
    ASSERT_NE(expected, text);
    for (const bool as_stream : {false, true}) {
      ASSERT_EQ(reopen(read_file(path, SIZE_MAX), as_stream, 777), IMF_OK) << imf_error(context_);
      ASSERT_EQ(translate(text), IMF_OK);
      EXPECT_EQ(result_of(context_), expected) << name;
    }
  }
}

TEST_F(CInterface, TextHasALengthAndAResultMayBeTheNextText) {
  ASSERT_EQ(translate(std::string_view("abc\0abc", 7)), IMF_OK);
  EXPECT_EQ(result_of(context_), std::string_view("ABC\0ABC", 7));
  ASSERT_EQ(imf_translate(context_, model_, imf_result(context_, nullptr) + 3, 1, nullptr), IMF_OK);
  EXPECT_EQ(result_of(context_), std::string(1, '\0'));
  EXPECT_EQ(imf_translate(context_, model_, nullptr, 0, nullptr), IMF_OK);
}

TEST_F(CInterface, ARequestIsTheServers) {
  ASSERT_EQ(infer(R"({"input": ["abc", "de"], "confidence": true, "lexicon": {"de": "x"}})"),
            IMF_OK);
  const Json reply = Json::parse(result_of(context_));
  EXPECT_EQ(reply["model"], "upper-1.0");
  EXPECT_EQ(reply["output"], Json::array({"ABC", "x"}));
  EXPECT_EQ(reply["spans"][1][0]["source"], "lexicon");
  EXPECT_TRUE(failed(infer(R"({"model": "b-1.0", "input": ""})"), IMF_USAGE_ERROR, "upper-1.0"));
  ASSERT_EQ(imf_describe(context_, model_), IMF_OK);
  EXPECT_EQ(Json::parse(result_of(context_))["kind"], "seq2seq");
}

TEST_F(CInterface, BadJsonGetsItsCause) {
  for (const auto& [options, cause] :
       {std::pair{"{beam: 2}", "the options: is not a JSON object in UTF-8 (syntax error"},
        {"[]", "not a JSON object"},
        {R"({"bean": 2})", R"(unknown key "bean")"},
        {R"({"beam": "2"})", R"("beam" must be a whole number)"},
        {R"({"beam": 999})", R"("beam" must be from 1 to 128)"},
        {R"({"n_best": 2})", "imf_infer"}})
    EXPECT_TRUE(failed(translate("a", options), IMF_USAGE_ERROR, cause)) << options;
  EXPECT_TRUE(failed(infer("{}"), IMF_USAGE_ERROR, R"(needs an "input")"));
  EXPECT_TRUE(failed(infer(std::string(100'000, '[')), IMF_USAGE_ERROR, "nests deeper"));
  EXPECT_TRUE(failed(translate("\xff"), IMF_INPUT_ERROR, "not UTF-8"));
  EXPECT_EQ(translate("a"), IMF_OK);
  EXPECT_STREQ(imf_error(context_), "");
}

TEST_F(CInterface, ANullOrAStaleHandleIsAnError) {
  imf_model* other = model_;
  EXPECT_TRUE(failed(imf_open_file(context_, nullptr, nullptr, &other), IMF_USAGE_ERROR,
                     R"("path" is null)"));
  EXPECT_EQ(other, nullptr);
  EXPECT_TRUE(failed(imf_open_file(context_, kZip, nullptr, nullptr), IMF_USAGE_ERROR,
                     R"("model" is null)"));
  EXPECT_TRUE(
      failed(imf_open_memory(context_, nullptr, 9, nullptr, &other), IMF_USAGE_ERROR, "null"));
  EXPECT_TRUE(failed(imf_open_stream(context_, nullptr, nullptr, nullptr, &other), IMF_USAGE_ERROR,
                     "null"));
  EXPECT_TRUE(
      failed(imf_translate(context_, model_, nullptr, 1, nullptr), IMF_USAGE_ERROR, "null"));
  EXPECT_TRUE(failed(imf_describe(context_, nullptr), IMF_USAGE_ERROR, "null"));
  EXPECT_TRUE(failed(imf_describe(context_, reinterpret_cast<imf_model*>(context_)),
                     IMF_USAGE_ERROR, "no model"));
  imf_close(model_);
  EXPECT_TRUE(failed(translate("a"), IMF_USAGE_ERROR, "has been closed"));
  imf_context_free(context_);
  EXPECT_TRUE(failed(translate("a"), IMF_USAGE_ERROR, "has been freed"));
  context_ = nullptr;
  EXPECT_TRUE(failed(translate("a"), IMF_USAGE_ERROR, "is null"));
}

TEST_F(CInterface, ACallbackHearsTokensAndMayCancelOrCloseButNotUseItsContext) {
  struct Listener {
    imf_context* context;
    imf_model* model;
    std::string heard{}, inner_error{};
  } listener{context_, model_};
  const auto hear = [](void* user, std::size_t /*text*/, int token) {
    Listener& own = *static_cast<Listener*>(user);
    own.heard += static_cast<char>(token - 3);
    if (imf_describe(own.context, own.model) == IMF_USAGE_ERROR)
      own.inner_error = imf_error(own.context);
    if (own.heard.size() == 3) imf_close(own.model);
    return own.heard.size() == 2 ? 1 : 0;
  };
  imf_on_token(context_, hear, &listener);
  EXPECT_TRUE(failed(translate("abc"), IMF_CANCELLED, "cancelled"));
  EXPECT_EQ(translate("abc"), IMF_OK);
  EXPECT_EQ(listener.heard, "ABABC");
  EXPECT_NE(listener.inner_error.find("in use"), std::string::npos);
}

TEST_F(CInterface, EachTokenOfRawGreedyDecodingHasAMargin) {
  std::vector<float> margins;
  const auto hear = [](void* user, std::size_t /*text*/, float margin) {
    static_cast<std::vector<float>*>(user)->push_back(margin);
    return 0;
  };
  imf_on_margin(context_, hear, &margins);
  ASSERT_EQ(translate("abc", R"({"raw": true})"), IMF_OK);
  ASSERT_EQ(margins.size(), 3);
  EXPECT_GT(std::ranges::min(margins), 0);
  for (const char* options : {"{}", R"({"raw": true, "beam": 2})"})
    EXPECT_TRUE(failed(translate("abc", options), IMF_USAGE_ERROR, "greedy"));
}

TEST_F(CInterface, AnotherThreadCancelsForGood) {
  const auto cancel = [](void* context, const char*, std::uint64_t, std::uint64_t) {
    const JoiningThread other([context] { imf_cancel(static_cast<imf_context*>(context)); });
    return 0;
  };
  imf_on_progress(context_, cancel, context_);
  EXPECT_TRUE(failed(reopen(read_file(kZip, SIZE_MAX), true), IMF_CANCELLED, "cancelled"));
  EXPECT_TRUE(failed(translate("a"), IMF_CANCELLED, "cancelled"));
}

TEST_F(CInterface, ThreadsShareAModel) {
  std::atomic<int> right = 0;
  std::vector<JoiningThread> threads;
  threads.reserve(4);
  for (int i = 0; i < 4; ++i) {
    threads.emplace_back([&] {
      imf_context* context = imf_context_new();
      for (int call = 0; call < 5; ++call) {
        imf_translate(context, model_, "abc", 3, nullptr);
        right += result_of(context) == "ABC" ? 1 : 0;
      }
      imf_context_free(context);
    });
  }
  threads.clear();
  EXPECT_EQ(right, 20);
}

TEST_F(CInterface, AForeignZipHasAStatusOfItsOwn) {
  const std::string zip = read_file(IMF_RELEASED "/0.1/release/upper/upper-1.0-fp32.zip", SIZE_MAX);
  for (const bool as_stream : {false, true})
    EXPECT_TRUE(failed(reopen(zip, as_stream), IMF_FOREIGN_ZIP, "imf export OLD.zip"));
}

TEST_F(CInterface, AReadThatFailsOrEndsEarlyIsAnError) {
  const auto broken = [](void*, void*, std::size_t) -> std::ptrdiff_t { return -1; };
  imf_model* other = nullptr;
  EXPECT_TRUE(failed(imf_open_stream(context_, broken, nullptr, nullptr, &other), IMF_IO_ERROR,
                     "read callback"));
  const std::string zip = read_file(kZip, SIZE_MAX);
  for (const bool as_stream : {false, true}) {
    EXPECT_TRUE(
        failed(reopen(zip.substr(0, zip.size() / 2), as_stream), IMF_INPUT_ERROR, "cut off"));
    EXPECT_TRUE(failed(reopen("", as_stream), IMF_INPUT_ERROR, "not a zip"));
  }
}

TEST_F(CInterface, AStreamMayEndOnlyRightBeforeTheKvGraphAndMustHaveItsDigest) {
  const fs::path path = packed_again(kZip);
  const std::string zip = read_file(path, SIZE_MAX);
  const auto open_until = [&](std::size_t end, const Json& options = Json::object()) {
    Trickle trickle{std::string_view(zip).substr(0, end)};
    return reopen(trickle, options);
  };
  const std::vector<ZipEntry> entries = ZipReader(path).entries();
  const std::size_t end = entries.back().header_offset;
  for (const std::size_t wrong :
       {end - 1, end + 1, end + 99, std::size_t{entries[3].header_offset}})
    EXPECT_TRUE(failed(open_until(wrong), IMF_INPUT_ERROR, "cut off"));
  EXPECT_TRUE(failed(open_until(end, {{"name", "mine"}, {"sha256", sha256(zip)}}), IMF_INPUT_ERROR,
                     "mine: has sha256"));
  EXPECT_EQ(open_until(zip.size(), {{"sha256", sha256(zip)}}), IMF_OK);
  ASSERT_EQ(open_until(end, {{"sha256", sha256(zip.substr(0, end))}}), IMF_OK);
  ASSERT_EQ(translate("abc"), IMF_OK);
  EXPECT_EQ(result_of(context_), "ABC");
}

TEST_F(CInterface, AForeignStreamIsRefusedBeforeItsGraphsAreRead) {
  const std::string zip =
      read_file(packed_again(IMF_RELEASED "/0.1/release/upper/upper-1.0-fp32.zip"), SIZE_MAX);
  Trickle trickle{zip};
  EXPECT_TRUE(failed(reopen(trickle, Json::object()), IMF_FOREIGN_ZIP, "imf export OLD.zip"));
  EXPECT_GT(trickle.left.size(), zip.size() * 9 / 10);
}

TEST_F(CInterface, AModelIsFoundInAVerifiedIndex) {
  const std::string index = read_file(IMF_RELEASED "/0.2/release/models.yaml", SIZE_MAX);
  const std::string digest = read_file(IMF_RELEASED "/0.2/release/models.yaml.sha256", SIZE_MAX);
  ASSERT_EQ(find(index, {{"id", "upper-1.0-int8"}, {"sha256", digest}}), IMF_OK);
  const Json found = Json::parse(result_of(context_));
  EXPECT_EQ(found["sha256"], sha256(read_file(kZip, SIZE_MAX)));
  EXPECT_EQ(found["size"], fs::file_size(kZip));
  EXPECT_TRUE(found["parts"][0]["url"].get<std::string>().ends_with("/upper-1.0-int8.zip"));
  EXPECT_TRUE(failed(find(index, {{"id", "lower-1.0"}}), IMF_INPUT_ERROR, "no model 'lower-1.0'"));
  EXPECT_TRUE(
      failed(find(index + "\n", {{"id", "upper-1.0"}, {"name", "mine"}, {"sha256", digest}}),
             IMF_INPUT_ERROR, "mine: "));
  EXPECT_TRUE(failed(find(index, {{"model", "upper-1.0"}}), IMF_USAGE_ERROR, "model"));
}

TEST_F(CInterface, ADamagedZipIsRefusedOrAnswersAsBefore) {
  const std::string zip = read_file(kZip, SIZE_MAX);
  EXPECT_TRUE(holds(
      [&] {
        const imf_status status = reopen(damaged(zip), pick(0, 1) == 0);
        RC_ASSERT(status == IMF_OK || status == IMF_INPUT_ERROR || status == IMF_FOREIGN_ZIP);
        RC_ASSERT(status != IMF_OK || (translate("abc") == IMF_OK && result_of(context_) == "ABC"));
      },
      40));
}

}  // namespace
}  // namespace imf
