// The snapshot inside a bundle.

#include <fmt/core.h>

#include "base/text.h"
#include "codec/snapshot_codec.h"
#include "formats/document.h"

namespace gpuward {
namespace {

constexpr std::size_t kLargestMib = 16;

class SnapshotDocument final : public Document {
 public:
  explicit SnapshotDocument(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    if (closed_) return false;
    // The brace that opens an indented snapshot stands on the line before its first key.
    if (first_line_ == 0 && !trim(line.text).starts_with('{')) text_ = "{";
    closed_ = line.text.starts_with('}') || (text_.empty() && trim(line.text).ends_with('}'));
    if (first_line_ == 0) first_line_ = line.number;
    if (text_.size() <= kLargestMib << 20) text_.append(line.text).push_back('\n');
    return true;
  }

  void finish() override {
    if (text_.size() > kLargestMib << 20) {
      return contents_.add_problem(first_line_, fmt::format("the snapshot is larger than {} MiB", kLargestMib));
    }
    auto node = decode_snapshot(text_);
    if (!node) return contents_.add_problem(first_line_, node.error().message);
    contents_.add_listing(std::move(*node));
  }

 private:
  Contents& contents_;
  std::string text_;
  std::size_t first_line_ = 0;
  bool closed_ = false;
};

}  // namespace

std::unique_ptr<Document> open_snapshot(std::string_view line, Contents& contents) {
  take(line, "{");
  const bool opens = take(line, "\"") && take(line, kSnapshotKey) && take(line, "\"");
  return opens ? std::make_unique<SnapshotDocument>(contents) : nullptr;
}

}  // namespace gpuward
