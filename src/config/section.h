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
  Text text(std::string_view key);
  std::vector<std::string> texts(std::string_view key);  // one string, or a list of them
  std::optional<Seconds> duration(std::string_view key, Seconds least, Seconds most);
  Number day(std::string_view key);  // when it begins, in seconds since 1970

  template <NamedEnum Enum>
  std::optional<Enum> choice(std::string_view key) {
    return enum_named<Enum>(one_of(key, names_of(Enum{})).value_or(""));
  }

  void table(std::string_view key, const std::function<void(Section&)>& read);
  void tables(std::string_view key, const std::function<void(Section&)>& read);

  // An error at the line of `key`, or of the table if it has no such key.
  void refuse(std::string_view key, std::string_view why);

 private:
  Section(const toml::table& table, const std::string& file, std::optional<Error>& error)
      : table_(table), file_(file), error_(error) {}
  Text one_of(std::string_view key, std::span<const std::string_view> words);
  const toml::node* find(std::string_view key);
  void visit(const std::function<void(Section&)>& read);

  const toml::table& table_;
  const std::string& file_;
  std::optional<Error>& error_;
  std::vector<std::string_view> known_keys_;
};

}  // namespace gpuward
