#pragma once

#include <toml++/toml.h>

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/gpu.h"

namespace gpuward {

// One table of the configuration file. Its getters check types and ranges, and keep the first error for the whole file.
// A key that no getter asked for is an error too.
class Section {
 public:
  static std::optional<Error> read_file(const toml::table& root, const std::string& file,
                                        const std::function<void(Section&)>& read);

  Number integer(std::string_view key, std::int64_t least, std::int64_t most);
  Decimal decimal(std::string_view key, double least, double most);
  Flag flag(std::string_view key);
  Text text(std::string_view key);
  std::vector<std::string> texts(std::string_view key);  // one string, or a list of them
  std::optional<Seconds> duration(std::string_view key, Seconds least, Seconds most);
  Number day(std::string_view key);  // when it begins, in seconds since 1970

  template <NamedEnum Enum>
  std::optional<Enum> choice(std::string_view key) {
    const Text word = text(key);
    return word && is_one_of(key, *word, names_of(Enum{})) ? enum_named<Enum>(*word) : std::nullopt;
  }

  template <NamedEnum Enum>
  std::vector<Enum> choices(std::string_view key) {
    std::vector<Enum> chosen;
    for (const std::string& word : texts(key)) {
      if (is_one_of(key, word, names_of(Enum{}))) chosen.push_back(enum_named<Enum>(word).value_or(Enum{}));
    }
    return chosen;
  }

  [[nodiscard]] bool has(std::string_view key) { return find(key) != nullptr; }

  void table(std::string_view key, const std::function<void(Section&)>& read);
  void tables(std::string_view key, const std::function<void(Section&)>& read);

  // An error at the line of `key`, or of the table if it has no such key.
  void refuse(std::string_view key, std::string_view why);

 private:
  Section(const toml::table& table, const std::string& file, std::optional<Error>& error)
      : table_(table), file_(file), error_(error) {}
  bool is_one_of(std::string_view key, std::string_view word, std::span<const std::string_view> words);
  const toml::node* find(std::string_view key);
  void visit(const std::function<void(Section&)>& read);

  const toml::table& table_;
  const std::string& file_;
  std::optional<Error>& error_;
  std::vector<std::string_view> known_keys_;
};

template <class T>
void update(T& setting, const std::optional<T>& given) {
  if (given) setting = *given;
}

}  // namespace gpuward
