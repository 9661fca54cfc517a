#include "base/json.hpp"
#include "checkpoint/config_file.hpp"
#include "checkpoint/lora.hpp"
#include "imf/common.hpp"
#include "system/transcoder.hpp"
#include "t5/layout.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace imf;
  try {
    const Json json =
        parse_json(text_of_file({reinterpret_cast<const char*>(data), size}, "input"), "input");
    if (json.contains("peft_type")) require_plain_lora(json, "input");
    const Layout layout(parse_config(json, "input"));
    parse_head_claim(json, "input");
    parse_start_token(json, "input");
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
