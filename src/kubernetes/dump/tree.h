#pragma once

#include <cstdint>
#include <deque>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

// One object of a dump, in a flat array that is used again for the next. Its texts point into the input, so reading an
// object allocates next to nothing.

namespace gpuward::k8s {

constexpr int kDeepestNesting = 100;
constexpr std::size_t kMostValues = 2'000'000;  // in one object
constexpr std::size_t kLargestObjectMib = 64;

struct Entry {
  enum class Type : std::uint8_t { null, unquoted, string, list, map };

  std::string_view key;
  std::string_view text;
  std::uint32_t size = 1;  // with all that it holds, which follows it
  Type type = Type::null;
};

// What is missing is null, and so is all that it is asked for.
class Value {
 public:
  Value() = default;
  explicit Value(const Entry& entry) : entry_(&entry) {}

  [[nodiscard]] Entry::Type type() const { return entry_->type; }
  [[nodiscard]] std::string_view key() const { return entry_->key; }
  [[nodiscard]] std::string_view text() const { return entry_->text; }
  [[nodiscard]] bool is_true() const;
  explicit operator bool() const { return type() != Entry::Type::null; }

  Value operator[](std::string_view name) const {
    for (const Value member : *this) {
      if (member.key() == name) return member;
    }
    return {};
  }

  struct Iterator {
    const Entry* entry;

    Value operator*() const { return Value(*entry); }
    void operator++() { entry += entry->size; }
    bool operator==(const Iterator&) const = default;
  };
  [[nodiscard]] Iterator begin() const { return {entry_ + 1}; }
  [[nodiscard]] Iterator end() const { return {entry_ + entry_->size}; }
  [[nodiscard]] std::size_t count() const;

 private:
  static constexpr Entry kMissing{};
  const Entry* entry_ = &kMissing;
};

struct Tree {
  std::vector<Entry> entries;
  std::deque<std::string> decoded;  // texts that are not in the input as they are

  [[nodiscard]] Value root() const { return entries.empty() ? Value() : Value(entries.front()); }

  void clear() {
    entries.clear();
    decoded.clear();
  }
  void add(std::string_view key, Entry::Type type, std::string_view text = {}) {
    entries.push_back({key, text, 1, type});
  }
  void add_unquoted(std::string_view key, std::string_view text);

  // A list or map holds what is added between these.
  std::size_t open(std::string_view key, Entry::Type type) {
    add(key, type);
    return entries.size() - 1;
  }
  void close(std::size_t opened) { entries[opened].size = static_cast<std::uint32_t>(entries.size() - opened); }
};

nlohmann::json json_of(Value value);
Tree tree_of(const nlohmann::json& json);  // points into `json`

}  // namespace gpuward::k8s
