#pragma once

#include <memory>

#include "formats/contents.h"

namespace gpuward {

// An output of several lines, such as one run of nvidia-smi. A file can hold any number of them.
class Document {
 public:
  Document() = default;
  Document(const Document&) = delete;
  Document(Document&&) = delete;
  Document& operator=(const Document&) = delete;
  Document& operator=(Document&&) = delete;
  virtual ~Document() = default;

  // False when the line is no part of this document. The first line offered is the one that opened it.
  virtual bool take(const Line& line) = 0;

  // Adds what was read to the contents, with a problem if the document is cut off or damaged.
  virtual void finish() = 0;
};

// Each returns a document if `line` can be the first of its kind.
std::unique_ptr<Document> open_smi_xml(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_smi_query(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_smi_table(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_smi_csv(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_smi_list(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_smi_index_table(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_snapshot(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_dcgmi_diag(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_dcgmi_tree(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_dcgmi_json(std::string_view line, Contents& contents);
std::unique_ptr<Document> open_dcgmi_complaint(std::string_view line, Contents& contents);

// One of nvidia-smi's own complaints, which can stand alone or interrupt any of its outputs.
bool read_smi_message(const Line& line, Contents& contents);

}  // namespace gpuward
