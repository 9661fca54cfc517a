#include "text/markup.hpp"

#include <algorithm>
#include <array>
#include <utility>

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

/// The name that follows a `<`, or nothing if the text cannot start a tag, as in "x<y, so".
std::string_view tag_name(std::string_view text) {
  if (text.size() < 2 || !(is_ascii_letter(text[1]) || is_one_of(text[1], U"/!?"))) return {};
  const std::size_t end = end_of_run(text, 2, [](char32_t point) {
    return is_ascii_alphanumeric(point) || is_one_of(point, U":._-");
  });
  const bool is_whole = end == text.size() || is_one_of(text[end], U" \t\n\r/>[=");
  return is_whole ? text.substr(1, end - 1) : std::string_view();
}

/// Whether the text after a tag shows that prose only mentions it, as in "avoid <script>, and".
bool is_before_prose(std::string_view after) {
  const bool has_sign = !after.empty() && is_one_of(after[0], U".,;:!?)");
  return has_sign ? after.size() == 1 || is_white_space(after[1]) : after.starts_with(' ');
}

/// Whether a line can continue an open tag. A bare word, as in a list of names, cannot.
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
  if (rest[0] == ']') return link_target_end(at);
  if (rest.starts_with("{\\"))  // A style in subtitles.
    return std::min(text_.find_first_of("}\n\r", at), text_.size() - 1) + 1;
  if (const std::size_t end = cue_end(at); end > at) return end;
  return may_hold_address_ && at >= no_address_until_ ? address_end(at) : at;
}

bool Markup::starts_line(std::size_t at) const {
  // The bound keeps a long run of these characters from taking quadratic time.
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
  if (closer_[0] == '`' || closer_[0] == '~') return fenced_code_end(at);
  const auto found = std::ranges::search(text_.substr(at), closer_, is_same_letter);
  if (found.empty()) return text_.size();
  // An element's end tag is a span of its own.
  return (std::exchange(closer_, {})[0] == '<' ? found.begin() : found.end()) - text_.begin();
}

/// A fence that has text after it is part of the code.
std::size_t Markup::fenced_code_end(std::size_t at) {
  while ((at = text_.find(closer_, at)) != kNone) {
    at = run_end(at);
    if (!ends_line(at)) continue;
    closer_.clear();
    return at;
  }
  return text_.size();
}

/// Stops at a `>`, or at text that no tag can hold. The tag stays open if the text ends first.
std::size_t Markup::attributes_end(std::size_t at) {
  for (char before = 0; at < text_.size(); ++at) {
    const char c = text_[at];
    if (c == '\n' && text_.substr(at + 1, 2).find('\n') != kNone) break;  // A blank line.
    if (quote_ == 0 && (c == '>' || c == '<')) break;
    if (c == quote_) {
      quote_ = 0;
    } else if (quote_ == 0 && (c == '"' || c == '\'') && before == '=') {
      quote_ = c;
    }
    if (c != ' ') before = c;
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
  const std::string_view name = at < no_tag_until_ ? "" : tag_name(rest);
  if (name.empty()) return at;
  quote_ = 0;
  const std::size_t end = attributes_end(at + 1);
  // "a <b and" is prose, unless an attribute or the line's end shows that the tag goes on.
  const std::string_view inside = text_.substr(at, end - at);
  const std::string_view first_line = inside.substr(0, inside.find_first_of("\n\r"));
  const bool may_be_formula = at > 0 && is_ascii_alphanumeric(text_[at - 1]);
  const bool may_go_on = may_be_formula
                             ? first_line.find("=\"") != kNone
                             : first_line.find('=') != kNone || first_line.find(' ') == kNone;
  const bool is_tag = is_in_tag_ ? may_go_on && first_line == inside
                                 : text_[end] == '>' && (may_go_on || first_line == inside);
  if (!is_tag) {
    is_in_tag_ = false;
    no_tag_until_ = end;
    return at;
  }
  const std::size_t after = is_in_tag_ ? end : end + 1;
  const bool is_only_named = inside.size() == name.size() + 1 && !starts_line(at) &&
                             text_[at - 1] == ' ' && is_before_prose(text_.substr(after));
  for (const std::string element : {"script", "style", "code"}) {
    if (std::ranges::equal(name, element, is_same_letter) && !inside.ends_with('/') &&
        !is_only_named)
      closer_ = "</" + element;
  }
  return after;
}

std::size_t Markup::code_end(std::size_t at) {
  if (at < no_code_until_ || is_inside_word(at)) return at;
  const std::size_t after = run_end(at);
  std::size_t next = after;
  while ((next = text_.find_first_of("`\n\r", next)) != kNone && text_[next] == '`') {
    const std::size_t end = run_end(next);
    if (text_[at] == '`' && end - next == after - at) return end;
    next = end;
  }
  // A row of tildes that names no language is more often an underline or a break in a story.
  const std::size_t language_end = end_of_run(text_, after, is_ascii_alphanumeric);
  const bool is_fence = text_[at] == '`' ? starts_line(at) || ends_line(language_end)
                                         : starts_line(at) && language_end > after;
  if (is_fence && after - at >= 3) {
    closer_ = text_.substr(at, std::min<std::size_t>(after - at, 16));
    return fenced_code_end(line_end(at));
  }
  no_code_until_ = next;
  return at;
}

/// People type a backtick for the apostrophe that their keyboard lacks.
bool Markup::is_inside_word(std::size_t at) const {
  if (at == 0 || at + 1 == text_.size()) return false;
  std::size_t start = at - 1;
  while (start > 0 && !starts_character(text_[start])) --start;
  const char32_t before = point_at(text_, start), after = point_at(text_, at + 1);
  return is_letter(before) && is_letter(after) && script_of(before) == script_of(after);
}

/// Finds the end of the target of a Markdown link, or of a link definition.
std::size_t Markup::link_target_end(std::size_t at) const {
  constexpr std::size_t kLongestPath = 1024;
  const std::string_view rest = text_.substr(at, kLongestPath);
  if (rest.starts_with("](<")) {
    const std::size_t end = rest.find_first_of("<>\n\r", 3);
    if (end != kNone && rest[end] == '>') return at + end + 1;
  }
  if (rest.starts_with("](")) return url_end(at + 2);
  if (!rest.starts_with("]: ")) return at;
  // In a chat's log, what follows a name in brackets is prose.
  const std::string_view target = text_.substr(at + 3, url_end(at + 3) - at - 3);
  const std::size_t end = at + 3 + target.size(), dot = target.rfind('.');
  const bool is_path =
      target.find_first_of("/#") != kNone ||
      (dot != kNone && dot + 1 < target.size() && is_ascii_letter(target[dot + 1]));
  return is_path && (ends_line(end) || text_.substr(end).starts_with(" \"")) ? end : at;
}

std::size_t Markup::entity_end(std::size_t at) const {
  const std::size_t name = at + (text_.substr(at).starts_with("&#") ? 2 : 1);
  const std::size_t end = end_of_run(text_, name, is_ascii_alphanumeric);
  return end > name && text_.substr(end).starts_with(';') ? end + 1 : at;
}

/// Finds the end of a subtitle file's header, or of a cue's times and settings.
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

std::size_t Markup::run_end(std::size_t at) const {
  return std::min(text_.find_first_not_of(text_[at], at), text_.size());
}

bool Markup::ends_line(std::size_t at) const {
  at = text_.find_first_not_of(" \t", at);
  return at == kNone || text_[at] == '\n' || text_[at] == '\r';
}

std::size_t Markup::line_end(std::size_t at) const {
  return std::min(text_.find_first_of("\n\r", at), text_.size());
}

}  // namespace imf
