#include "base/text.h"
#include "kubernetes/dump/yaml_parser.h"

namespace gpuward::k8s {
namespace {

using Type = Entry::Type;
constexpr std::size_t kNone = std::string_view::npos;

bool opens_item(std::string_view text) {
  return text.starts_with('-') && (text.size() == 1 || text[1] == ' ');
}

bool opens_plain(std::string_view text) {
  if (text.empty()) return false;
  const char first = text.front();
  if (is_letter(first) || is_digit(first) || first == '/') return true;
  return !opens_item(text) && !text.starts_with("--- ") && text != "---" && !text.starts_with("...") &&
         contains("-._$(+", {&first, 1});
}

// Where plain text stops being plain: at the colon that ends a key, at a comment, or at a tab.
std::size_t end_of_plain(std::string_view text) {
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (c > ':') continue;
    if (c == ':' ? at + 1 == text.size() || text[at + 1] == ' ' : c == '#' || c == '\t') return at;
  }
  return kNone;
}

class BlockParser {
 public:
  BlockParser(std::string_view text, Tree& tree) : rest_(text), tree_(tree) { advance(); }

  bool parse() { return !line_.empty() && block({}, 0) && line_.empty(); }

 private:
  // To the next line that has text. At the end, the line is empty and its indent is -1.
  void advance() {
    follows_blank_ = false;
    for (; !rest_.empty(); follows_blank_ = true) {
      const std::string_view line = take_raw_line();
      const std::size_t first = line.find_first_not_of(' ');
      if (first == kNone) continue;
      indent_ = static_cast<std::ptrdiff_t>(first);
      line_ = line.substr(first, line.find_last_not_of(' ') + 1 - first);
      return;
    }
    line_ = {};
    indent_ = -1;
  }

  std::string_view take_raw_line() {
    const std::string_view line = rest_.substr(0, rest_.find('\n'));
    rest_.remove_prefix(std::min(line.size() + 1, rest_.size()));
    return line;
  }

  void pass(std::size_t length) {
    length = std::min(line_.find_first_not_of(' ', length), line_.size());
    line_.remove_prefix(length);
    indent_ += static_cast<std::ptrdiff_t>(length);
  }

  [[nodiscard]] std::size_t key_length() const {
    const std::size_t end = opens_plain(line_) ? end_of_plain(line_) : kNone;
    return end != kNone && line_[end] == ':' && line_[end - 1] != ' ' ? end : kNone;
  }

  bool block(std::string_view key, int depth) {
    if (depth >= kDeepestNesting) return false;
    const std::ptrdiff_t indent = indent_;
    const bool is_list = opens_item(line_);
    const std::size_t opened = tree_.open(key, is_list ? Type::list : Type::map);
    while (indent_ == indent && opens_item(line_) == is_list) {
      if (tree_.entries.size() >= kMostValues) return false;
      if (!(is_list ? item(indent, depth + 1) : member(indent, depth + 1))) return false;
    }
    tree_.close(opened);
    return indent_ <= indent;
  }

  bool item(std::ptrdiff_t indent, int depth) {
    pass(1);
    return key_length() != kNone ? block({}, depth) : scalar({}, indent);
  }

  bool member(std::ptrdiff_t indent, int depth) {
    const std::size_t length = key_length();
    if (length == kNone) return false;
    const std::string_view key = line_.substr(0, length);
    pass(length + 1);
    if (!line_.empty()) return scalar(key, indent);
    advance();
    if (indent_ > indent || (indent_ == indent && opens_item(line_))) return block(key, depth);
    tree_.add(key, Type::null);
    return true;
  }

  bool scalar(std::string_view key, std::ptrdiff_t indent) {
    if (opens_plain(line_)) return plain(key, indent);
    if (line_ == "|" || line_ == "|-") return literal(key, indent);
    if (line_.starts_with('\'')) return single_quoted(key, indent);
    if (line_ == "{}" || line_ == "[]") {
      tree_.add(key, line_ == "{}" ? Type::map : Type::list);
    } else {
      if (!line_.starts_with('"') || line_.find('"', 1) != line_.size() - 1 || contains(line_, "\\")) return false;
      tree_.add(key, Type::string, line_.substr(1, line_.size() - 2));
    }
    advance();
    return true;
  }

  bool single_quoted(std::string_view key, std::ptrdiff_t indent) {
    std::string& text = tree_.decoded.emplace_back();
    line_.remove_prefix(1);
    while (!line_.starts_with('\t') && !line_.ends_with('\t')) {
      const std::size_t quote = line_.find('\'');
      text += line_.substr(0, quote);
      if (quote == kNone) {
        advance();
        if (indent_ <= indent || follows_blank_) return false;
        text += ' ';
      } else if (quote + 1 == line_.size()) {
        tree_.add(key, Type::string, text);
        advance();
        return true;
      } else {
        if (line_[quote + 1] != '\'') return false;
        text += '\'';
        line_.remove_prefix(quote + 2);
      }
    }
    return false;
  }

  // A long text is folded over several lines.
  bool plain(std::string_view key, std::ptrdiff_t indent) {
    std::string_view text = line_;
    if (end_of_plain(text) != kNone) return false;
    advance();
    if (indent_ > indent) {
      std::string& folded = tree_.decoded.emplace_back(text);
      for (; indent_ > indent; advance()) {
        if (follows_blank_ || end_of_plain(line_) != kNone) return false;
        (folded += ' ') += line_;
      }
      text = folded;
    }
    tree_.add_unquoted(key, text);
    return true;
  }

  bool literal(std::string_view key, std::ptrdiff_t indent) {
    const std::size_t margin = rest_.find_first_not_of(' ');
    if (margin == kNone || std::cmp_less_equal(margin, indent) || is_space(rest_[margin])) return false;
    std::string& text = tree_.decoded.emplace_back();
    while (!rest_.empty()) {
      const std::size_t first = rest_.find_first_not_of(' ');
      if (rest_.find('\n') == kNone) return false;
      if (first < margin && rest_[first] != '\n') break;
      const std::string_view line = take_raw_line();
      (text += line.substr(std::min(margin, line.size()))) += '\n';
    }
    text.erase(text.find_last_not_of('\n') + (line_ == "|" ? 2 : 1));
    tree_.add(key, Type::string, text);
    advance();
    return true;
  }

  std::string_view rest_;
  std::string_view line_;  // what is left of it
  std::ptrdiff_t indent_ = 0;
  bool follows_blank_ = false;
  Tree& tree_;
};

}  // namespace

bool parse_block_yaml(std::string_view text, Tree& tree) {
  return BlockParser(text, tree).parse();
}

}  // namespace gpuward::k8s
