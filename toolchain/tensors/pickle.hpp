// Python pickles, read as data. Calls are recorded, never made.
#pragma once

#include <cstdint>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace imf {

inline constexpr std::size_t kMaxPickleBytes = 8 << 20;

struct Pickle {
  /// Values refer to each other by index, so cycles and deep nesting need no recursion.
  using Ref = std::uint32_t;

  enum class Kind : std::uint8_t {
    other,       ///< None, a float, a huge integer: nothing that we need.
    integer,     ///< Also a boolean.
    text,        ///< Also bytes.
    sequence,    ///< A tuple, list or set.
    dict,        ///< `items` alternates keys and values.
    global,      ///< `text` is "module.name".
    call,        ///< `text` is the function or class; `items` holds the argument tuple.
    persistent,  ///< `items` holds the id.
  };

  struct Value {
    Kind kind = Kind::other;
    std::int64_t integer = 0;
    std::string_view text{};
    std::vector<Ref> items{};
  };

  std::vector<Value> values;
  /// Owns the text of the globals.
  std::shared_ptr<std::set<std::string>> globals = std::make_shared<std::set<std::string>>();
  Ref root = 0;
  std::size_t length = 0;  ///< The bytes that the pickle took.

  const Value& operator[](Ref ref) const { return values[ref]; }
};

/// Parses the pickle at the start of `bytes`, which must outlive the result. `name` is for errors.
Pickle parse_pickle(std::string_view bytes, const std::string& name);

/// The safetensors name of the type behind a torch storage class or dtype; empty for other globals.
std::string_view torch_dtype(std::string_view global);

}  // namespace imf
