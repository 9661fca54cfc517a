#include "tensors/torch_file.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>

#include "archive/zip_reader.hpp"
#include "base/errors.hpp"
#include "tensors/pickle.hpp"

namespace imf {
namespace {

using Kind = Pickle::Kind;
using Value = Pickle::Value;

constexpr std::size_t kMaxNameBytes = 1024;
constexpr std::string_view kParameter = "torch._utils._rebuild_parameter";

/// A tensor before its storage has been found.
struct View {
  StoredTensor tensor;
  std::string storage;
  std::uint64_t offset = 0;  // In elements.
};

/// Typed access to a pickle's values, which throws on any surprise.
class Objects {
 public:
  Objects(const Pickle& pickle, std::string file) : pickle_(pickle), file_(std::move(file)) {}

  [[noreturn]] void malformed() const {
    refuse(file_, "does not hold a PyTorch state dict; save the model with save_pretrained");
  }

  [[nodiscard]] const Value& item(const Value& parent, std::size_t index, Kind kind) const {
    if (index >= parent.items.size() || pickle_[parent.items[index]].kind != kind) malformed();
    return pickle_[parent.items[index]];
  }

  [[nodiscard]] std::string text(const Value& parent, std::size_t index) const {
    const std::string_view text = item(parent, index, Kind::text).text;
    if (text.size() > kMaxNameBytes) malformed();
    return std::string(text);
  }

  /// The key and the element type in ('storage', type, key, device, size).
  [[nodiscard]] std::pair<std::string, std::string> storage(const Value& persistent) const {
    const Value& id = item(persistent, 0, Kind::sequence);
    const bool is_storage_view = id.items.size() > 5 && pickle_[id.items[5]].kind != Kind::other;
    const std::string dtype(torch_dtype(item(id, 1, Kind::global).text));
    if (is_storage_view || dtype.empty()) malformed();
    return {text(id, 2), dtype};
  }

  [[nodiscard]] std::vector<View> views() const {
    const Value& state = state_dict();
    std::vector<View> views;
    add_views(state, "", views);
    if (dict_under(state, "encoder") != nullptr) {
      for (std::size_t i = 0; i < state.items.size(); i += 2) {
        const Value& module = pickle_[state.items[i + 1]];
        if (module.kind == Kind::dict && pickle_[state.items[i]].kind == Kind::text)
          add_views(module, text(state, i) + ".", views);
      }
    }
    if (views.empty()) malformed();
    return views;
  }

  [[nodiscard]] std::optional<Classes> classes() const {
    const Value& root = pickle_[pickle_.root];
    for (std::size_t i = 0; root.kind == Kind::dict && i < root.items.size(); i += 2) {
      const Value& list = pickle_[root.items[i + 1]];
      const auto is_text = [&](Pickle::Ref ref) { return pickle_[ref].kind == Kind::text; };
      if (pickle_[root.items[i]].text != "classes" || list.kind == Kind::other) continue;
      Classes classes;
      if (list.kind != Kind::sequence || !std::ranges::all_of(list.items, is_text)) return classes;
      for (const Pickle::Ref ref : list.items | std::views::take(kMostClasses + 1))
        classes.emplace_back(pickle_[ref].text.substr(0, kMaxNameBytes));
      return classes;
    }
    return std::nullopt;
  }

 private:
  void add_views(const Value& state, const std::string& prefix, std::vector<View>& views) const {
    if (views.size() + state.items.size() / 2 > kMaxTensors) {
      refuse(file_, "holds more than the limit of {} tensors; save the model alone", kMaxTensors);
    }
    for (std::size_t i = 0; i < state.items.size(); i += 2) {
      const Value& value = pickle_[state.items[i + 1]];
      if (value.kind != Kind::call) continue;
      if (value.text.starts_with("torch._utils._rebuild_tensor") || value.text == kParameter) {
        views.push_back(view(prefix + text(state, i), value));
      } else if (pickle_[state.items[i]].text.ends_with("weight")) {
        needs_code(value);
      }
    }
  }

  /// Null if there is none.
  [[nodiscard]] const Value* dict_under(const Value& parent, std::string_view key) const {
    for (std::size_t i = 0; i < parent.items.size(); i += 2) {
      const Value& value = pickle_[parent.items[i + 1]];
      if (pickle_[parent.items[i]].text == key && value.kind == Kind::dict) return &value;
    }
    return nullptr;
  }

  [[noreturn]] void needs_code(const Value& call) const {
    refuse(file_,
           "in place of weights, its pickle refers to {}; imf runs no pickled code, so save the "
           "model's state_dict, or use save_pretrained",
           excerpt(call.text));
  }

  // Training frameworks save the state dict beside the optimizer's state, under a key.
  [[nodiscard]] const Value& state_dict() const {
    const Value& root = pickle_[pickle_.root];
    if (root.kind == Kind::call) needs_code(root);
    if (root.kind != Kind::dict) malformed();
    for (const std::string_view key : {"state_dict", "model_state_dict", "model", "module"}) {
      if (const Value* state = dict_under(root, key)) return *state;
    }
    return root;
  }

  [[nodiscard]] std::vector<std::int64_t> sizes(const Value& parent, std::size_t index) const {
    const Value& tuple = item(parent, index, Kind::sequence);
    if (tuple.items.size() > kMaxRank) malformed();
    std::vector<std::int64_t> sizes(tuple.items.size());
    for (std::size_t i = 0; i < sizes.size(); ++i) sizes[i] = item(tuple, i, Kind::integer).integer;
    return sizes;
  }

  [[nodiscard]] View view(std::string name, const Value& outer) const {
    const bool is_parameter = outer.text == kParameter;
    const Value& call = is_parameter ? item(item(outer, 0, Kind::sequence), 0, Kind::call) : outer;
    if (!call.text.starts_with("torch._utils._rebuild_tensor")) malformed();
    // (storage, offset, shape, strides, requires_grad, hooks), and in v3 the dtype.
    const Value& arguments = item(call, 0, Kind::sequence);
    auto [key, dtype] = storage(item(arguments, 0, Kind::persistent));
    if (call.text.ends_with("_v3")) dtype = torch_dtype(item(arguments, 6, Kind::global).text);
    const std::int64_t offset = item(arguments, 1, Kind::integer).integer;
    StoredTensor tensor{.file = file_,
                        .name = std::move(name),
                        .dtype = dtype,
                        .shape = sizes(arguments, 2),
                        .strides = sizes(arguments, 3),
                        .read_bytes = {}};
    if (offset < 0 || dtype.empty() || tensor.shape.size() != tensor.strides.size()) malformed();
    return {
        .tensor = std::move(tensor), .storage = key, .offset = static_cast<std::uint64_t>(offset)};
  }

  const Pickle& pickle_;
  std::string file_;
};

/// Where the view starts in a storage of `storage_bytes`.
std::uint64_t first_byte(const View& view, std::uint64_t storage_bytes) {
  const std::uint64_t size = element_size(view.tensor.dtype);
  if (view.offset + view.tensor.extent() > storage_bytes / size) {
    refuse(view.tensor.file, "{} reaches past its storage; copy or download the file again",
           excerpt(view.tensor.name));
  }
  return view.offset * size;
}

[[noreturn]] void missing_storage(const View& view) {
  refuse(view.tensor.file, "lacks the data of {}; copy or download the file again",
         excerpt(view.tensor.name));
}

void read_member(const ZipReader& zip, const ZipEntry& entry, std::uint64_t start,
                 std::span<char> out) {
  // Only a read of the whole member can check a CRC, and torch.save can be told to write none.
  if (const std::optional<std::uint64_t> offset = zip.stored_offset(entry);
      offset && (start > 0 || entry.crc == 0))
    return zip.file().read(*offset + start, out);
  MemberStream stream = zip.open(entry);
  std::string skipped;
  for (std::uint64_t left = start; left > 0; left -= stream.read(skipped))
    skipped.resize(std::min<std::uint64_t>(left, 1 << 20));
  stream.read(out);
}

TorchFile read_zip_form(const fs::path& path) {
  const auto zip = std::make_shared<const ZipReader>(path);
  const auto index = std::ranges::find_if(
      zip->entries(), [](const ZipEntry& entry) { return entry.name.ends_with("/data.pkl"); });
  if (index == zip->entries().end()) {
    refuse(path, "is a zip, but not one from torch.save; save the model with save_pretrained");
  }
  if (index->size > kMaxPickleBytes) {
    refuse(path, "its pickle passes the limit of {} bytes; save the state dict alone",
           kMaxPickleBytes);
  }
  const std::string folder = index->name.substr(0, index->name.rfind('/') + 1);
  if (const ZipEntry* order = zip->find(folder + "byteorder");
      order != nullptr && order->size == 3) {
    refuse(path, "was saved on a big-endian machine; save it as safetensors there");
  }
  std::string bytes(index->size, '\0');
  read_member(*zip, *index, 0, bytes);
  const Pickle pickle = parse_pickle(bytes, path);
  const Objects objects(pickle, path);

  StoredTensors tensors;
  for (View& view : objects.views()) {
    const ZipEntry* entry = zip->find(folder + "data/" + view.storage);
    if (entry == nullptr) missing_storage(view);
    view.tensor.read_bytes = [zip, entry, start = first_byte(view, entry->size)](auto out) {
      read_member(*zip, *entry, start, out);
    };
    tensors[view.tensor.name] = view.tensor;
  }
  return {.tensors = std::move(tensors), .classes = objects.classes()};
}

// Five pickles (magic, version, system, the object, storage keys), then each storage's element
// count and bytes.
TorchFile read_legacy_form(const std::shared_ptr<const InputFile>& file) {
  const std::string name = file->path();
  const std::string head = file->read(0, kMaxPickleBytes);
  std::uint64_t position = 0;
  const auto next_pickle = [&] {
    Pickle pickle = parse_pickle(std::string_view(head).substr(position), name);
    position += pickle.length;
    return pickle;
  };
  for (int preamble = 0; preamble < 3; ++preamble) next_pickle();
  const Pickle pickle = next_pickle();
  const Pickle key_list = next_pickle();
  const Objects objects(pickle, name);

  std::map<std::string, std::string> dtypes;
  for (const Value& value : pickle.values) {
    if (value.kind == Kind::persistent) dtypes.insert(objects.storage(value));
  }
  std::map<std::string, std::pair<std::uint64_t, std::uint64_t>> storages;  // Start and bytes.
  const Value& keys = key_list[key_list.root];
  for (std::size_t i = 0; i < keys.items.size(); ++i) {
    const std::string key = Objects(key_list, name).text(keys, i);
    if (!dtypes.contains(key)) objects.malformed();
    std::array<std::uint64_t, 1> count{};
    file->read(position, writable_bytes_of(count));
    position += sizeof count;
    const std::uint64_t size = element_size(dtypes[key]);
    if (count[0] > (file->size() - position) / size) {
      refuse(name, "is cut off; copy or download it again");
    }
    storages[key] = {position, count[0] * size};
    position += count[0] * size;
  }

  StoredTensors tensors;
  for (View& view : objects.views()) {
    if (!storages.contains(view.storage)) missing_storage(view);
    const auto [start, bytes] = storages[view.storage];
    view.tensor.read_bytes = [file, at = start + first_byte(view, bytes)](auto out) {
      file->read(at, out);
    };
    tensors[view.tensor.name] = view.tensor;
  }
  return {.tensors = std::move(tensors), .classes = objects.classes()};
}

}  // namespace

TorchFile read_torch_save(const fs::path& path) {
  const auto file = std::make_shared<const InputFile>(path);
  return file->read(0, 2) == "PK" ? read_zip_form(path) : read_legacy_form(file);
}

}  // namespace imf
