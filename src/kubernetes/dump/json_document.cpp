#include "kubernetes/dump/documents.h"
#include "kubernetes/dump/json_parser.h"

namespace gpuward::k8s {
namespace {

using Stop = JsonParser::Stop;

class JsonDocument {
 public:
  JsonDocument(Window& window, Collector& collector) : window_(window), collector_(collector) {}

  Result<void> read() {
    bool is_array = false;
    Stop stop = Stop::failed;
    auto outcome = parse([&](JsonParser& parser) {
      is_array = parser.take('[');
      if (!is_array && parser.take('{')) stop = parser.document_members();
      return is_array || stop != Stop::failed;
    });
    if (!outcome) return outcome;
    if (is_array) return read_items("").and_then([&] { return collector_.end_list("List", line_); });
    if (stop == Stop::at_end) return collector_.add_document(tree_.root(), line_);

    const std::string kind(tree_.root()["kind"].text());
    outcome = read_items(kind).and_then([&] {
      return parse([](JsonParser& parser) {
        if (parser.take(','))
          return parser.document_members() == Stop::at_end || parser.refuse("the list is malformed");
        return parser.take('}') || parser.refuse("a comma or a closing bracket is expected");
      });
    });
    if (!outcome) return outcome;
    const std::string_view later_kind = tree_.root()["kind"].text();
    return collector_.end_list(kind.empty() ? later_kind : kind, line_);
  }

 private:
  Result<void> read_items(std::string_view list_kind) {
    for (bool is_first = true;; is_first = false) {
      bool has_ended = false;
      std::size_t lines_before = 0;
      auto outcome = parse([&](JsonParser& parser) {
        has_ended = parser.take(']');
        if (has_ended) return true;
        if (!is_first && !parser.take(',')) return parser.refuse("a comma or a closing bracket is expected");
        if (parser.take(']')) return parser.refuse("a value is expected");
        lines_before = parser.lines();
        return parser.value();
      });
      if (!outcome || has_ended) return outcome;
      outcome = collector_.add_item(tree_.root(), list_kind, line_ + lines_before);
      if (!outcome) return outcome;
    }
  }

  // A step that runs into the end of the window is taken again with more text.
  Result<void> parse(const auto& step) {
    constexpr std::size_t kLongestEscape = 12;
    line_ = window_.line();
    while (true) {
      tree_.clear();
      const std::size_t size = window_.text().size();
      JsonParser parser(window_.text(), tree_);
      if (step(parser)) {
        window_.consume(parser.offset(), parser.lines());
        return {};
      }
      if (parser.offset() + kLongestEscape > size && window_.extend()) continue;
      if (parser.offset() >= size) return fail("line {}: the JSON is cut off", line_ + parser.lines());
      return fail("line {}: bad JSON: {}", line_ + parser.lines(), parser.problem());
    }
  }

  Window& window_;
  Collector& collector_;
  Tree tree_;
  std::size_t line_ = 0;  // on which the last step began
};

}  // namespace

Result<void> read_json_document(Window& window, Collector& collector) {
  return JsonDocument(window, collector).read();
}

}  // namespace gpuward::k8s
