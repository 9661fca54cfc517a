#include "tensors/safetensors.hpp"

#include <algorithm>
#include <array>
#include <memory>

#include "base/errors.hpp"
#include "base/json.hpp"
#include "serial/json_file.hpp"

namespace imf {
namespace {

bool is_list_of_sizes(const Json& value, std::size_t longest) {
  return value.is_array() && value.size() <= longest &&
         std::ranges::all_of(value, [](const Json& item) {
           return item.is_number_unsigned() && item.get<std::uint64_t>() <= INT64_MAX;
         });
}

std::vector<std::int64_t> dense_strides(const StoredTensor& tensor) {
  std::vector<std::int64_t> strides(tensor.shape.size(), 1);
  for (std::size_t axis = strides.size(); axis-- > 1;) {
    if (__builtin_mul_overflow(strides[axis], tensor.shape[axis], &strides[axis - 1])) {
      refuse(tensor.file, "{} has an impossible shape; save the checkpoint again",
             excerpt(tensor.name));
    }
  }
  return strides;
}

}  // namespace

StoredTensors read_safetensors(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  std::array<std::uint64_t, 1> prefix{};
  file->read(0, writable_bytes_of(prefix));
  const std::uint64_t header_size = prefix[0];
  if (header_size > kMaxJsonBytes) {
    refuse(path,
           "is not a safetensors file, or its header passes the limit of {} bytes; copy or "
           "download it again",
           kMaxJsonBytes);
  }
  const std::uint64_t data_start = sizeof prefix + header_size;
  if (data_start > file->size()) {
    refuse(path, "is cut off inside its header; copy or download it again");
  }
  const Json header = parse_json(file->read(sizeof prefix, header_size), path);
  if (!header.is_object() || header.size() > kMaxTensors) {
    refuse(path, "its header is not a table of at most {} tensors; save it again", kMaxTensors);
  }

  StoredTensors tensors;
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string>> ranges;
  for (const auto& [name, entry] : header.items()) {
    if (name == "__metadata__") continue;
    const Json& shape = member(entry, "shape");
    const Json& offsets = member(entry, "data_offsets");
    if (!is_list_of_sizes(shape, kMaxRank) || !is_list_of_sizes(offsets, 2) || offsets.size() < 2) {
      refuse(path, "{} has no valid shape and data_offsets; save it again", excerpt(name));
    }
    const auto begin = offsets[0].get<std::uint64_t>();
    const auto end = offsets[1].get<std::uint64_t>();
    StoredTensor tensor{.file = path,
                        .name = name,
                        .dtype = text_member(entry, "dtype"),
                        .shape = shape.get<std::vector<std::int64_t>>(),
                        .strides = {},
                        .read_bytes = [file, at = data_start + begin](std::span<char> out) {
                          file->read(at, out);
                        }};
    tensor.strides = dense_strides(tensor);
    const std::uint64_t bytes = tensor.extent() * element_size(tensor.dtype);
    if (begin > end || (element_size(tensor.dtype) > 0 && end - begin != bytes)) {
      refuse(path, "the offsets of {} do not match its shape and type; save it again",
             excerpt(name));
    }
    if (end > file->size() - data_start) {
      refuse(path, "is cut off: {} lies past its end; copy or download it again", excerpt(name));
    }
    ranges.emplace_back(begin, end, name);
    tensors.emplace(name, std::move(tensor));
  }

  std::ranges::sort(ranges);
  for (std::size_t i = 1; i < ranges.size(); ++i) {
    if (std::get<0>(ranges[i]) < std::get<1>(ranges[i - 1])) {
      refuse(path, "{} overlaps {}; save it again", excerpt(std::get<2>(ranges[i])),
             excerpt(std::get<2>(ranges[i - 1])));
    }
  }
  return tensors;
}

}  // namespace imf
