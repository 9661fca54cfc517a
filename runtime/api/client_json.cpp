#include "api/client_json.hpp"

#include "base/errors.hpp"
#include "base/json.hpp"
#include "front_end/job.hpp"

namespace imf {
namespace {

class ClientReader final : public Json::json_sax_t {
 public:
  ClientReader(const std::string& name, std::size_t most_items,
               std::vector<Lexicon::Entry>& lexicon)
      : name_(name), most_items_(most_items), lexicon_(lexicon) {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(Json::value_t::array); }
  bool end_object() override { return --depth_ >= 0; }
  bool end_array() override { return --depth_ >= 0; }

  bool string(string_t& text) override {
    if (!is_in_lexicon()) return add(std::move(text));
    lexicon_.back().answer = std::move(text);
    return true;
  }

  bool key(string_t& key) override {
    // With this many keys, an unknown key has already been kept, so the rest can be dropped.
    constexpr std::size_t kMostKeys = 100;
    if (is_in_lexicon()) lexicon_.push_back({.word = key, .answer = {}});
    if (depth_ != 1) return true;
    member_ = root.size() < kMostKeys ? &root[key] : &ignored_;
    is_lexicon_ = key == "lexicon";
    if (is_lexicon_) lexicon_.clear();
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const Json::exception& error) override {
    const std::string_view cause = error.what();
    fail(excerpt(cause.substr(cause.find("] ") + 2)));
  }

  Json root = Json::object();

 private:
  [[noreturn]] void fail(std::string_view cause) const {
    throw UsageError(name_, fmt::format("is not a JSON object in UTF-8 ({})", cause));
  }

  [[nodiscard]] bool is_in_lexicon() const {
    return depth_ == 2 && is_lexicon_ && member_->is_object();
  }

  bool open(Json::value_t type) {
    if (depth_ > 0 || type != Json::value_t::object) add(type);
    if (++depth_ > kMaxJsonDepth)
      fail(fmt::format("it nests deeper than the limit of {}", kMaxJsonDepth));
    return true;
  }

  template <typename Value>
  bool add(Value&& value) {
    if (depth_ == 0) fail(R"(write it as {"key": value})");
    if (depth_ == 1) {
      *member_ = Json(std::forward<Value>(value));
    } else if (is_in_lexicon()) {
      *member_ = false;  // It is then refused, like any lexicon that is not an object of strings.
    } else if (depth_ == 2 && member_->is_array()) {
      if (member_->size() == most_items_)
        throw OversizedJob(
            fmt::format("the list passes the limit of {} inputs; split it", most_items_));
      member_->emplace_back(std::forward<Value>(value));
    }
    return true;
  }

  const std::string& name_;
  std::size_t most_items_;
  std::vector<Lexicon::Entry>& lexicon_;
  Json ignored_;
  Json* member_ = &ignored_;  ///< The value of the root object's latest key.
  bool is_lexicon_ = false;
  int depth_ = 0;
};

}  // namespace

Json parse_client_json(std::string_view json, const std::string& name, std::size_t most_items,
                       std::vector<Lexicon::Entry>& lexicon) {
  ClientReader reader(name, most_items, lexicon);
  Json::sax_parse(json, &reader);
  return std::move(reader.root);
}

}  // namespace imf
