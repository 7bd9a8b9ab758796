// nvidia-smi -q -x

#include <fmt/core.h>

#include <algorithm>
#include <pugixml.hpp>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"

namespace gpuward {
namespace {

constexpr std::size_t kLargestMib = 32;
constexpr int kDeepest = 8;

void read_fields(Gpu& gpu, pugi::xml_node parent, const std::string& prefix, int depth) {
  for (const pugi::xml_node element : parent.children()) {
    const std::string_view name = element.name();
    if (element.type() != pugi::node_element || name == "supported_clocks") continue;
    const std::string path = prefix + to_lower(name.substr(0, 64));
    if (!element.text().empty()) store_smi_field(gpu, path, element.text().get());
    if (depth < kDeepest) read_fields(gpu, element, path + '/', depth + 1);
  }
}

class SmiXml final : public Document {
 public:
  explicit SmiXml(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    if (closed_) return false;
    if (first_line_ == 0) first_line_ = line.number;
    last_line_ = line.number;
    const std::size_t end = line.text.find(kClosingTag);
    closed_ = end != std::string_view::npos;
    too_large_ = too_large_ || text_.size() + line.text.size() > kLargestMib << 20;
    if (too_large_) return true;
    // A complaint on standard error, or a prompt on the last line, is no part of the XML.
    if (!read_smi_message(line, contents_))
      text_ += closed_ ? line.text.substr(0, end + kClosingTag.size()) : line.text;
    text_ += '\n';
    return true;
  }

  void finish() override {
    // After an error the tree still holds everything before it, and a fault in that part must be seen.
    pugi::xml_document xml;
    const pugi::xml_parse_result parsed =
        xml.load_buffer(text_.data(), text_.size(), pugi::parse_default, pugi::encoding_utf8);
    const Snapshot node = read_log(xml.child("nvidia_smi_log"));
    if (too_large_) {
      contents_.add_problem(first_line_, fmt::format("the XML is larger than {} MiB", kLargestMib));
    } else if (!closed_) {
      contents_.add_problem(last_line_, "nvidia-smi's XML is cut off: it ends before </nvidia_smi_log>");
    } else if (!parsed) {
      contents_.add_problem(line_at(parsed.offset),
                            fmt::format("the XML is damaged: {}", to_lower(parsed.description())));
    }
    if (!node.gpus.empty() || (closed_ && parsed)) contents_.add_listing(node);
  }

 private:
  static constexpr std::string_view kClosingTag = "</nvidia_smi_log>";

  [[nodiscard]] std::size_t line_at(std::ptrdiff_t offset) const {
    const std::string_view before = std::string_view(text_).substr(0, std::max<std::ptrdiff_t>(offset, 0));
    return first_line_ + std::ranges::count(before, '\n');
  }

  Snapshot read_log(pugi::xml_node log) {
    Snapshot node;
    for (const pugi::xml_node element : log.children()) {
      const std::string_view name = element.name();
      if (name == "error_string") read_smi_message({element.text().get(), first_line_}, contents_);
      if (store_smi_header(node, name, element.text().get()) || name != "gpu") continue;
      if (node.gpus.size() == kMostGpus) {
        contents_.add_problem(first_line_, fmt::format("it lists more than {} GPUs", kMostGpus));
        break;
      }
      Gpu& gpu = node.gpus.emplace_back(Gpu{.source = contents_.place(line_at(element.offset_debug())),
                                            .pci = parse_pci_address(element.attribute("id").value())});
      read_fields(gpu, element, "", 1);
    }
    number_gpus_if_complete(node);
    return node;
  }

  Contents& contents_;
  std::string text_;
  std::size_t first_line_ = 0;
  std::size_t last_line_ = 0;
  bool closed_ = false;
  bool too_large_ = false;
};

}  // namespace

// The prolog and the DTD are passed over as noise: the root element is what identifies the format.
std::unique_ptr<Document> open_smi_xml(std::string_view line, Contents& contents) {
  const bool opens = line.starts_with('<') && contains(line, "<nvidia_smi_log>");
  return opens ? std::make_unique<SmiXml>(contents) : nullptr;
}

}  // namespace gpuward
