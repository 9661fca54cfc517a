#include "text/markup.hpp"

#include <algorithm>
#include <array>

#include "text/windows.hpp"
#include "unicode/characters.hpp"

namespace imf {
namespace {

constexpr std::size_t kNone = std::string_view::npos;

bool is_ascii_letter(char32_t point) { return is_between(point | 0x20U, 'a', 'z'); }
bool is_ascii_digit(char32_t point) { return is_between(point, '0', '9'); }
bool is_ascii_alphanumeric(char32_t point) {
  return is_ascii_letter(point) || is_ascii_digit(point);
}

bool is_same_letter(char one, char lower) {
  return one == lower || (is_ascii_letter(one) && (one | 0x20) == lower);
}

bool opens_element(std::string_view text, std::string_view name) {
  return text.size() > name.size() &&
         std::ranges::equal(text.substr(1, name.size()), name, is_same_letter) &&
         !is_ascii_alphanumeric(text.size() > name.size() + 1 ? text[name.size() + 1] : ' ');
}

/// Whether a line can be the next of an open tag. A bare word, as in a list of names, cannot.
bool may_hold_attributes(std::string_view line) {
  return line.find_first_of(" \t") == 0 || line.find_first_of("=>") != kNone;
}

/// Without "www." or a scheme, only the commonest endings tell a host from a missing space.
bool is_host(std::string_view name) {
  constexpr auto kEndings = std::to_array<std::string_view>(
      {".com", ".org", ".net", ".edu", ".gov", ".info", ".io", ".ru", ".рф"});
  return (name.starts_with("www.") && name.size() > 4) ||
         std::ranges::any_of(kEndings, [&](std::string_view ending) {
           return name.size() > ending.size() && name.ends_with(ending);
         });
}

}  // namespace

void Markup::start(std::string_view text, bool continues) {
  if (!continues) closer_.clear();
  if (!continues || is_blank(text) || (quote_ == 0 && !may_hold_attributes(text)))
    is_in_tag_ = false;
  text_ = text;
  no_tag_until_ = no_code_until_ = no_address_until_ = 0;
  may_hold_address_ = std::ranges::adjacent_find(text, [](char one, char next) {
                        return (one == '.' && next != ' ') || (one == ':' && next == '/');
                      }) != text.end();
}

std::size_t Markup::span_end(std::size_t at) {
  if (is_in_tag_ || !closer_.empty()) {
    if (const std::size_t end = open_span_end(at); end > at) return end;
  }
  const std::string_view rest = text_.substr(at);
  if (rest[0] == '<') return tag_end(at);
  if (rest[0] == '`' || rest.starts_with("~~~")) return code_end(at);
  if (rest[0] == '&') return entity_end(at);
  if (rest.starts_with("](")) return url_end(at + 2);  // The target of a Markdown link.
  if (rest.starts_with("{\\"))                         // A style in subtitles.
    return std::min(text_.find_first_of("}\n\r", at), text_.size() - 1) + 1;
  if (const std::size_t end = cue_end(at); end > at) return end;
  return may_hold_address_ && at >= no_address_until_ ? address_end(at) : at;
}

bool Markup::starts_line(std::size_t at) const {
  // The bound keeps a long run of these signs from costing the square of its length.
  constexpr std::size_t kDeepestIndent = 64;
  const std::size_t least = at - std::min(at, kDeepestIndent);
  while (at > least && is_one_of(text_[at - 1], U" \t>")) --at;
  return at == 0 || text_[at - 1] == '\n' || text_[at - 1] == '\r';
}

std::size_t Markup::open_span_end(std::size_t at) {
  if (is_in_tag_) {
    at = attributes_end(at);
    if (at < text_.size() && text_[at] == '>') ++at;
  }
  if (is_in_tag_ || closer_.empty()) return at;
  const auto found = std::ranges::search(text_.substr(at), closer_, is_same_letter);
  if (found.empty()) return text_.size();
  const bool is_fence = closer_[0] == '`' || closer_[0] == '~';
  closer_.clear();
  const std::size_t end = found.end() - text_.begin();
  return is_fence ? line_end(end) : end;
}

/// Stops at a `>`, or at what no tag holds. The tag stays open if the text ends first.
std::size_t Markup::attributes_end(std::size_t at) {
  for (; at < text_.size(); ++at) {
    const char c = text_[at];
    if (c == '\n' && text_.substr(at + 1, 2).find('\n') != kNone) break;  // A blank line.
    if (quote_ == 0 && (c == '>' || c == '<')) break;
    if (c == quote_) {
      quote_ = 0;
    } else if (quote_ == 0 && (c == '"' || c == '\'') && at > 0 && text_[at - 1] == '=') {
      quote_ = c;
    }
  }
  is_in_tag_ = at == text_.size();
  return at;
}

std::size_t Markup::tag_end(std::size_t at) {
  const std::string_view rest = text_.substr(at);
  if (rest.starts_with("<!--")) {
    closer_ = "-->";
    return open_span_end(at + 2);
  }
  if (rest.size() < 2 || at < no_tag_until_) return at;
  if (!is_ascii_letter(rest[1]) && !is_one_of(rest[1], U"/!?")) return at;
  quote_ = 0;
  const std::size_t end = attributes_end(at + 1);
  // "a <b and" is prose, unless an attribute or the line's end shows that the tag goes on.
  const std::string_view inside = text_.substr(at, end - at);
  const std::string_view first_line = inside.substr(0, inside.find_first_of("\n\r"));
  const bool may_go_on = first_line.find('=') != kNone || first_line.find(' ') == kNone;
  const bool is_tag = is_in_tag_ ? may_go_on && first_line == inside
                                 : text_[end] == '>' && (may_go_on || first_line == inside);
  if (!is_tag) {
    is_in_tag_ = false;
    no_tag_until_ = end;
    return at;
  }
  for (const std::string name : {"script", "style"}) {
    if (opens_element(rest, name) && !inside.ends_with('/')) closer_ = "</" + name + ">";
  }
  return is_in_tag_ ? end : end + 1;
}

std::size_t Markup::code_end(std::size_t at) {
  if (at < no_code_until_) return at;
  const auto run_end = [&](std::size_t from) {
    return std::min(text_.find_first_not_of(text_[from], from), text_.size());
  };
  const std::size_t length = run_end(at) - at;
  std::size_t next = at + length;
  while ((next = text_.find_first_of("`\n\r", next)) != kNone && text_[next] == '`') {
    const std::size_t end = run_end(next);
    if (text_[at] == '`' && end - next == length) return end;
    next = end;
  }
  if (length >= 3 && starts_line(at)) {
    closer_ = text_.substr(at, std::min<std::size_t>(length, 16));
    return open_span_end(line_end(at));
  }
  no_code_until_ = next;
  return at;
}

std::size_t Markup::entity_end(std::size_t at) const {
  const std::size_t name = at + (text_.substr(at).starts_with("&#") ? 2 : 1);
  const std::size_t end = end_of_run(text_, name, is_ascii_alphanumeric);
  return end > name && text_.substr(end).starts_with(';') ? end + 1 : at;
}

/// The header of subtitles, or the times of a cue with its settings.
std::size_t Markup::cue_end(std::size_t at) const {
  if (at > 0 && text_[at - 1] != '\n' && text_[at - 1] != '\r') return at;
  const std::string_view rest = text_.substr(at);
  const bool has_times = is_ascii_digit(rest[0]) &&
                         rest.substr(std::min(rest.find_first_not_of("0123456789:.,"), rest.size()))
                             .starts_with(" --> ");
  return has_times || rest.starts_with("WEBVTT") ? line_end(at) : at;
}

std::size_t Markup::address_end(std::size_t at) {
  // Where words have no spaces, only the change of script shows where an address starts.
  std::string_view script;
  const auto is_in_name = [&](char32_t point) {
    if (!is_letter(point)) return is_digit(point) || is_one_of(point, U"._%+-");
    if (script.empty()) script = script_of(point);
    return script == script_of(point);
  };
  const auto without_stops = [&](std::size_t start, std::size_t end) {
    const std::string_view name = text_.substr(start, end - start);
    return name.substr(0, name.find_last_not_of('.') + 1);
  };
  const std::size_t end = no_address_until_ = end_of_run(text_, at, is_in_name);
  if (end == at) return at;
  const std::string_view rest = text_.substr(end);
  if (rest.starts_with("://") && is_ascii_alphanumeric(text_[end - 1])) return url_end(end);
  if (rest.starts_with('@')) {
    script = {};
    const std::string_view host = without_stops(end + 1, end_of_run(text_, end + 1, is_in_name));
    if (host.find('.') != kNone) return end + 1 + host.size();
  }
  const std::string_view name = without_stops(at, end);
  if (name.starts_with("www.") || (is_host(name) && rest.starts_with('/'))) return url_end(at);
  return is_host(name) ? at + name.size() : at;
}

std::size_t Markup::url_end(std::size_t at) const {
  int brackets = 0;
  return end_of_run(text_, at, [&](char32_t point) {
    brackets += is_one_of(point, U"([") ? 1 : is_one_of(point, U")]") ? -1 : 0;
    return brackets >= 0 && !is_white_space(point) && !is_one_of(point, U"<>\"`|«»“”、。，）」");
  });
}

std::size_t Markup::line_end(std::size_t at) const {
  return std::min(text_.find_first_of("\n\r", at), text_.size());
}

}  // namespace imf
