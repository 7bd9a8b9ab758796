#pragma once

#include <string_view>

#include "kubernetes/dump/tree.h"

namespace gpuward::k8s {

// Parses a Window's text into a tree. After a failure, `offset` is where it failed.
class JsonParser {
 public:
  JsonParser(std::string_view padded_text, Tree& tree) : start_(padded_text.data()), at_(start_), tree_(tree) {}

  bool value(std::string_view key = {}, int depth = 0);
  bool take(char punctuation);

  // A document's members, up to its end or into its list of `items`, which is too large to hold.
  enum class Stop { failed, at_end, in_items };
  Stop document_members();

  [[nodiscard]] std::size_t offset() const { return at_ - start_; }
  [[nodiscard]] std::size_t lines() const { return lines_; }
  [[nodiscard]] std::string_view problem() const { return problem_; }
  bool refuse(std::string_view problem);

 private:
  char next();
  bool key(std::string_view& text);
  bool string(std::string_view& text);
  bool escape(std::string& decoded);
  bool literal(std::string_view key);
  bool container(std::string_view key, int depth);

  const char* start_;
  const char* at_;
  Tree& tree_;
  std::size_t lines_ = 0;
  std::string_view problem_;
};

}  // namespace gpuward::k8s
