// The parsers of checkpoint files: seeded properties, and limits.
#include "base/json.hpp"
#include "checkpoint/config_file.hpp"
#include "helpers.hpp"
#include "properties.hpp"
#include "serial/json_file.hpp"
#include "tensors/pickle.hpp"
#include "tensors/safetensors.hpp"
#include "tensors/torch_file.hpp"

namespace imf {
namespace {

using namespace std::string_literals;

template <typename T>
std::string raw(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string counting_floats(int count) {
  std::string bytes;
  for (int i = 0; i < count; ++i) bytes += raw(static_cast<float>(i));
  return bytes;
}

std::string safetensors(const std::string& header, int floats) {
  return raw<std::uint64_t>(header.size()) + header + counting_floats(floats);
}

std::string entry(const std::string& shape, const std::string& offsets,
                  const std::string& name = "w") {
  return fmt::format(R"("{}":{{"dtype":"F32","shape":[{}],"data_offsets":[{}]}})", name, shape,
                     offsets);
}

struct View {
  int offset, rows, columns, row_stride, column_stride;
};

/// A file in the form from before PyTorch 1.6, with one view of a storage of `floats`.
std::string torch_file(const View& view, int floats) {
  const auto number = [](int value) { return "J" + raw(value); };
  const std::string storage =
      "(U\x07storagectorch\nFloatStorage\nU\x01kU\x03"s + "cpu" + number(floats) + "NtQ";
  return "N.N.N.}U\x01wctorch._utils\n_rebuild_tensor_v2\n(" + storage + number(view.offset) +
         number(view.rows) + number(view.columns) + "\x86" + number(view.row_stride) +
         number(view.column_stride) + "\x86tRs." + "]U\x01k" + "a." + raw<std::int64_t>(floats) +
         counting_floats(floats);
}

StoredTensors read_torch_file(const fs::path& path) { return read_torch_save(path).tensors; }

/// Whatever a parser accepts must then be readable, within the file.
bool reads_or_refuses(StoredTensors (*parse)(const fs::path&), const fs::path& path) {
  StoredTensors tensors;
  try {
    tensors = parse(path);
  } catch (const InputError&) {
    return true;
  }
  for (const auto& [name, tensor] : tensors) {
    std::string bytes(tensor.extent() * element_size(tensor.dtype), '\0');
    if (bytes.size() > fs::file_size(path)) return false;
    tensor.read_bytes(bytes);
  }
  return true;
}

using Parsers = InFolder;

TEST_F(Parsers, SafetensorsGivesBackWhatWasStored) {
  EXPECT_TRUE(holds([&] {
    const int skipped = pick(0, 9), rows = pick(1, 9), columns = pick(1, 9),
              end = skipped + rows * columns;
    const std::string header =
        entry(fmt::format("{},{}", rows, columns), fmt::format("{},{}", 4 * skipped, 4 * end));
    const auto values =
        read_safetensors(put("f", safetensors("{" + header + "}", end))).at("w").read();
    RC_ASSERT(bytes_of(values) == counting_floats(end).substr(4UL * skipped));
  }));
}

TEST_F(Parsers, DamagedSafetensorsAreReadOrRefused) {
  const std::string file =
      safetensors("{" + entry("2,3", "0,24") + "," + entry("2", "24,32", "b") + "}", 8);
  EXPECT_TRUE(
      holds([&] { RC_ASSERT(reads_or_refuses(read_safetensors, put("f", damaged(file)))); }));
}

TEST_F(Parsers, EachKindOfBadSafetensors) {
  const auto read = [&](const std::string& bytes) {
    return [=, this] { read_safetensors(put("f", bytes)); };
  };
  const auto with = [&](const std::string& entries) {
    return read(safetensors("{" + entries + "}", 4));
  };
  EXPECT_TRUE(refuses(read(raw(1UL << 60U)), "passes the limit"));
  EXPECT_TRUE(refuses(read(raw(1000UL) + "{}"), "cut off inside its header"));
  EXPECT_TRUE(refuses(read(safetensors(std::string(100000, '['), 0)), "nests deeper"));
  EXPECT_TRUE(refuses(with(entry("4294967296,4294967296,4", "0,16")), "w has an impossible shape"));
  EXPECT_TRUE(refuses(with(entry("-4", "0,16")), "w has no valid shape"));
  EXPECT_TRUE(refuses(with(entry("4", "16,0")), "offsets of w"));
  EXPECT_TRUE(refuses(with(entry("5", "0,16")), "offsets of w"));
  EXPECT_TRUE(refuses(with(entry("4", "4,20")), "w lies past its end"));
  EXPECT_TRUE(refuses(with(entry("3", "0,12") + "," + entry("2", "8,16", "b")), "b overlaps w"));
}

TEST_F(Parsers, TorchViewsAreHonouredOrRefusedWhenOutOfBounds) {
  EXPECT_TRUE(holds([&] {
    const View view{pick(0, 9), pick(1, 5), pick(1, 5), pick(0, 9), pick(0, 9)};
    std::vector<float> expected;
    for (int row = 0; row < view.rows; ++row) {
      for (int column = 0; column < view.columns; ++column) {
        expected.push_back(
            static_cast<float>(view.offset + row * view.row_stride + column * view.column_stride));
      }
    }
    const fs::path path = put("f", torch_file(view, 30));
    if (expected.back() < 30) {
      RC_ASSERT(read_torch_file(path).at("w").read() == expected);
    } else {
      RC_ASSERT(
          static_cast<bool>(refuses([&] { read_torch_file(path); }, "w reaches past its storage")));
    }
  }));
}

TEST_F(Parsers, DamagedTorchFilesAreReadOrRefused) {
  const std::string file = torch_file({1, 2, 3, 3, 1}, 7);
  EXPECT_TRUE(
      holds([&] { RC_ASSERT(reads_or_refuses(read_torch_file, put("f", damaged(file)))); }));
}

TEST(Pickle, LimitsAndGlobals) {
  const auto parse = [](const std::string& bytes) { return [=] { parse_pickle(bytes, "f"); }; };
  const Pickle call = parse_pickle("cos\nsystem\n)R.", "f");
  EXPECT_EQ(call[call.root].kind, Pickle::Kind::call);
  EXPECT_EQ(call[call.root].text, "os.system");
  const Pickle global = parse_pickle("U\x08"s + "builtinsU\x04" + "eval\x93.", "f");
  EXPECT_EQ(global[global.root].text, "builtins.eval");
  EXPECT_TRUE(refuses(parse("X\xff\xff\xff\xff."), "cut off"));
  EXPECT_TRUE(refuses(parse(std::string(2'000'000, '(')), "limit of 1000000 operations"));
  EXPECT_EQ(parse_pickle("N" + std::string(100'000, '\x85') + ".", "f").values.size(), 100'001);
  EXPECT_EQ(parse_pickle("Nr\xff\xff\xff\xff.", "f").values.size(), 1);
}

TEST(Config, SizesAreKeptAndAbsentOnesGetTheDefaults) {
  EXPECT_TRUE(holds([] {
    const int width = pick(1, 8192), depth = pick(1, 128);
    const bool is_t5 = pick(0, 1) == 0;
    const Config config = parse_config({{"model_type", is_t5 ? "t5" : "mt5"},
                                        {"vocab_size", 384},
                                        {"d_model", width},
                                        {"num_layers", depth}},
                                       "f");
    RC_ASSERT(config.d_model == width && config.num_decoder_layers == depth);
    RC_ASSERT(config.d_ff == (is_t5 ? 2048 : 1024) && config.gated != is_t5);
  }));
}

TEST(Config, AnyValueUnderAnyKeyIsAcceptedWithinLimitsOrRefused) {
  const Json good = read_json_object(IMF_EXAMPLE "/checkpoint/config.json");
  const Json values = Json::parse(
      R"([null, true, -1, 0, 0.5, 3, 1e300, 18446744073709551615, "", "gated-", [], [[]], {}])");
  EXPECT_TRUE(holds([&] {
    Json json = good;
    *std::next(json.begin(), pick(0, static_cast<int>(good.size()) - 1)) =
        values[pick(0, static_cast<int>(values.size()) - 1)];
    try {
      const Config config = parse_config(json, "f");
      parse_head_claim(json, "f");
      parse_start_token(json, "f");
      RC_ASSERT(config.d_inner() > 0 && config.d_ff <= 32768 && config.epsilon > 0 &&
                config.num_buckets >= 4);
    } catch (const InputError& error) {
      RC_ASSERT(std::string_view(error.what()).starts_with("f: "));
    }
  }));
}

}  // namespace
}  // namespace imf
