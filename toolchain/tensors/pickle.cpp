#include "tensors/pickle.hpp"

#include <map>
#include <unordered_map>

#include "base/errors.hpp"

namespace imf {
namespace {

using Kind = Pickle::Kind;
using Ref = Pickle::Ref;

constexpr std::size_t kMaxOperations = 1'000'000;
constexpr std::size_t kLongestName = 100;

const std::map<std::string_view, std::string_view>& element_types() {
  static const std::map<std::string_view, std::string_view> globals{
      {"torch.storage.UntypedStorage", "U8"},
      {"torch.FloatStorage", "F32"},
      {"torch.float32", "F32"},
      {"torch.HalfStorage", "F16"},
      {"torch.float16", "F16"},
      {"torch.BFloat16Storage", "BF16"},
      {"torch.bfloat16", "BF16"},
      {"torch.DoubleStorage", "F64"},
      {"torch.LongStorage", "I64"},
      {"torch.IntStorage", "I32"},
      {"torch.ShortStorage", "I16"},
      {"torch.CharStorage", "I8"},
      {"torch.ByteStorage", "U8"},
      {"torch.BoolStorage", "BOOL"},
      {"torch.float8_e4m3fn", "F8_E4M3"},
      {"torch.float8_e5m2", "F8_E5M2"}};
  return globals;
}

// The names are those of Python's pickletools.
enum class Opcode : std::uint8_t {
  MARK = '(',
  EMPTY_TUPLE = ')',
  STOP = '.',
  POP = '0',
  POP_MARK = '1',
  BINBYTES = 'B',
  SHORT_BINBYTES = 'C',
  BINFLOAT = 'G',
  BININT = 'J',
  BININT1 = 'K',
  BININT2 = 'M',
  NONE = 'N',
  BINPERSID = 'Q',
  REDUCE = 'R',
  BINSTRING = 'T',
  SHORT_BINSTRING = 'U',
  BINUNICODE = 'X',
  EMPTY_LIST = ']',
  APPEND = 'a',
  BUILD = 'b',
  GLOBAL = 'c',
  APPENDS = 'e',
  BINGET = 'h',
  LONG_BINGET = 'j',
  BINPUT = 'q',
  LONG_BINPUT = 'r',
  SETITEM = 's',
  TUPLE = 't',
  SETITEMS = 'u',
  EMPTY_DICT = '}',
  PROTO = 0x80,
  NEWOBJ = 0x81,
  TUPLE1 = 0x85,
  TUPLE2 = 0x86,
  TUPLE3 = 0x87,
  NEWTRUE = 0x88,
  NEWFALSE = 0x89,
  LONG1 = 0x8a,
  LONG4 = 0x8b,
  SHORT_BINUNICODE = 0x8c,
  EMPTY_SET = 0x8f,
  ADDITEMS = 0x90,
  FROZENSET = 0x91,
  NEWOBJ_EX = 0x92,
  STACK_GLOBAL = 0x93,
  MEMOIZE = 0x94,
  FRAME = 0x95,
  BYTEARRAY8 = 0x96,
};

class Machine {
 public:
  Machine(std::string_view bytes, const std::string& name) : bytes_(bytes), name_(name) {}

  Pickle run() {
    for (std::size_t count = 0; count < kMaxOperations; ++count) {
      const auto opcode = static_cast<Opcode>(number<std::uint8_t>());
      if (opcode == Opcode::STOP) {
        pickle_.root = pop();
        pickle_.length = position_;
        return std::move(pickle_);
      }
      if (!push_scalar(opcode) && !use_memo(opcode)) combine(opcode);
    }
    refuse(name_, "its pickle passes the limit of {} operations; save the state dict alone",
           kMaxOperations);
  }

 private:
  [[noreturn]] void damaged(std::string_view cause) const {
    refuse(name_,
           "is not a PyTorch state dict, or is damaged ({} at byte {} of its pickle); "
           "download it again, or save it with save_pretrained",
           cause, position_);
  }

  std::string_view take(std::size_t count) {
    if (count > bytes_.size() - position_) damaged("cut off");
    position_ += count;
    return bytes_.substr(position_ - count, count);
  }

  template <typename T>
  T number() {
    T value{};
    take(sizeof value).copy(reinterpret_cast<char*>(&value), sizeof value);
    return value;
  }

  std::string_view line() {
    const std::string_view text = take(bytes_.find('\n', position_) - position_);
    take(1);
    return text;
  }

  void push(Pickle::Value value) {
    stack_.push_back(static_cast<Ref>(pickle_.values.size()));
    pickle_.values.push_back(std::move(value));
  }
  void push_integer(std::int64_t value) { push({.kind = Kind::integer, .integer = value}); }
  void push_text(std::size_t length) { push({.kind = Kind::text, .text = take(length)}); }

  void push_long(std::string_view digits) {
    if (digits.size() > sizeof(std::int64_t)) return push({});
    std::int64_t value = !digits.empty() && static_cast<signed char>(digits.back()) < 0 ? -1 : 0;
    digits.copy(reinterpret_cast<char*>(&value), digits.size());
    push_integer(value);
  }

  void push_global(std::string_view module, std::string_view attribute) {
    const std::string global =
        fmt::format("{}.{}", module.substr(0, kLongestName), attribute.substr(0, kLongestName));
    push({.kind = Kind::global, .text = *pickle_.globals->insert(global).first});
  }

  [[nodiscard]] Ref top() const {
    if (stack_.empty()) damaged("an empty stack");
    return stack_.back();
  }

  Ref pop() { return pop_last(1)[0]; }

  std::vector<Ref> pop_last(std::size_t count) {
    if (count > stack_.size()) damaged("an empty stack");
    std::vector<Ref> refs(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return refs;
  }

  std::vector<Ref> pop_to_mark() {
    if (marks_.empty() || marks_.back() > stack_.size()) damaged("a missing mark");
    const std::size_t mark = marks_.back();
    marks_.pop_back();
    return pop_last(stack_.size() - mark);
  }

  void extend(Kind kind, const std::vector<Ref>& items) {
    Pickle::Value& container = pickle_.values[top()];
    if (container.kind == Kind::call) return;  // An object that acts as a container.
    if (container.kind != kind || (kind == Kind::dict && items.size() % 2 != 0)) {
      damaged("items for the wrong container");
    }
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void recall(std::uint32_t key) {
    const auto found = memo_.find(key);
    if (found == memo_.end()) damaged("an unknown memo");
    stack_.push_back(found->second);
  }

  /// `call` starts with what is called and its arguments.
  void record_call(const std::vector<Ref>& call) {
    const std::string_view function =
        pickle_[call[0]].kind == Kind::global ? pickle_[call[0]].text : "";
    if (function == "collections.OrderedDict") return push({.kind = Kind::dict});
    push({.kind = Kind::call, .text = function, .items = {call[1]}});
  }

  bool push_scalar(Opcode opcode) {
    switch (opcode) {
      using enum Opcode;
      case NONE:
        push({});
        break;
      case BINFLOAT:
        take(8);
        push({});
        break;
      case NEWTRUE:
        push_integer(1);
        break;
      case NEWFALSE:
        push_integer(0);
        break;
      case BININT:
        push_integer(number<std::int32_t>());
        break;
      case BININT1:
        push_integer(number<std::uint8_t>());
        break;
      case BININT2:
        push_integer(number<std::uint16_t>());
        break;
      case LONG1:
        push_long(take(number<std::uint8_t>()));
        break;
      case LONG4:
        push_long(take(number<std::uint32_t>()));
        break;
      case BYTEARRAY8:
        push_text(number<std::uint64_t>());
        break;
      case BINUNICODE:
      case BINSTRING:
      case BINBYTES:
        push_text(number<std::uint32_t>());
        break;
      case SHORT_BINUNICODE:
      case SHORT_BINSTRING:
      case SHORT_BINBYTES:
        push_text(number<std::uint8_t>());
        break;
      default:
        return false;
    }
    return true;
  }

  bool use_memo(Opcode opcode) {
    switch (opcode) {
      using enum Opcode;
      case BINPUT:
        memo_[number<std::uint8_t>()] = top();
        break;
      case LONG_BINPUT:
        memo_[number<std::uint32_t>()] = top();
        break;
      case MEMOIZE:
        memo_.insert_or_assign(static_cast<std::uint32_t>(memo_.size()), top());
        break;
      case BINGET:
        recall(number<std::uint8_t>());
        break;
      case LONG_BINGET:
        recall(number<std::uint32_t>());
        break;
      default:
        return false;
    }
    return true;
  }

  void combine(Opcode opcode) {
    switch (opcode) {
      using enum Opcode;
      case PROTO:
        take(1);
        break;
      case FRAME:
        take(8);
        break;
      case MARK:
        marks_.push_back(stack_.size());
        break;
      case EMPTY_DICT:
        push({.kind = Kind::dict});
        break;
      case EMPTY_TUPLE:
      case EMPTY_LIST:
      case EMPTY_SET:
        push({.kind = Kind::sequence});
        break;
      case TUPLE:
      case FROZENSET:
        push({.kind = Kind::sequence, .items = pop_to_mark()});
        break;
      case TUPLE1:
        push({.kind = Kind::sequence, .items = pop_last(1)});
        break;
      case TUPLE2:
        push({.kind = Kind::sequence, .items = pop_last(2)});
        break;
      case TUPLE3:
        push({.kind = Kind::sequence, .items = pop_last(3)});
        break;
      case APPEND:
        extend(Kind::sequence, pop_last(1));
        break;
      case APPENDS:
      case ADDITEMS:
        extend(Kind::sequence, pop_to_mark());
        break;
      case SETITEM:
        extend(Kind::dict, pop_last(2));
        break;
      case SETITEMS:
        extend(Kind::dict, pop_to_mark());
        break;
      case BINPERSID:
        push({.kind = Kind::persistent, .items = pop_last(1)});
        break;
      case REDUCE:
      case NEWOBJ:
        record_call(pop_last(2));
        break;
      case NEWOBJ_EX:
        record_call(pop_last(3));
        break;
      case POP_MARK:
        pop_to_mark();
        break;
      case POP:
      case BUILD:
        pop();
        break;  // Attributes, such as a state dict's _metadata.
      case GLOBAL: {
        const std::string_view module = line();
        push_global(module, line());
        break;
      }
      case STACK_GLOBAL: {
        const std::vector<Ref> names = pop_last(2);
        push_global(pickle_[names[0]].text, pickle_[names[1]].text);
        break;
      }
      default:
        damaged(fmt::format("opcode 0x{:02x}", static_cast<int>(opcode)));
    }
  }

  std::string_view bytes_;
  const std::string& name_;
  std::size_t position_ = 0;
  Pickle pickle_;
  std::vector<Ref> stack_;
  std::vector<std::size_t> marks_;
  std::unordered_map<std::uint32_t, Ref> memo_;
};

}  // namespace

Pickle parse_pickle(std::string_view bytes, const std::string& name) {
  return Machine(bytes, name).run();
}

std::string_view torch_dtype(std::string_view global) {
  const auto found = element_types().find(global);
  return found == element_types().end() ? std::string_view() : found->second;
}

}  // namespace imf
