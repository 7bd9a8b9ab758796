#pragma once

#include <map>
#include <string>
#include <typeinfo>

#include "codec/json_writer.h"

namespace gpuward {

// JSON Schemas, as OpenAPI 3.1 has them, of what json_writer.h writes with null for what is absent.
class JsonSchemas {
 public:
  enum class Use { answer, request };  // a request may leave any field out

  // The schema of T. Those of the structures in it are references to named().
  template <class T>
  std::string of(Use use) {
    if constexpr (kIsOptional<T>) {
      return R"({"anyOf":[)" + of<typename T::value_type>(use) + R"(,{"type":"null"}]})";
    } else if constexpr (kIsVector<T>) {
      return R"({"type":"array","items":)" + of<typename T::value_type>(use) + '}';
    } else if constexpr (NamedEnum<T>) {
      constexpr auto kNames = names_of(T{});
      return R"({"type":"string","enum":)" +
             json_writer::write(std::vector<std::string>(kNames.begin(), kNames.end())) + '}';
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, PciAddress>) {
      return R"({"type":"string"})";
    } else if constexpr (std::is_same_v<T, Total>) {
      return R"({"type":["array","null"],"items":{"type":"number"},"description":"A mean, and the seconds behind it"})";
    } else if constexpr (std::is_arithmetic_v<T>) {
      return std::is_same_v<T, bool> ? R"({"type":"boolean"})"
             : std::is_integral_v<T> ? R"({"type":"integer"})"
                                     : R"({"type":"number"})";
    } else {
      return reference_to<T>(use);
    }
  }

  [[nodiscard]] const std::map<std::string, std::string>& named() const { return named_; }

 private:
  static std::string name_for(const std::type_info& type, Use use);

  template <class T>
  std::string reference_to(Use use) {
    const std::string name = name_for(typeid(T), use);
    if (!named_.contains(name)) {
      std::string properties = "{";
      std::vector<std::string> required;
      for_each_field(Of<T>{}, [&]<class Field>(const char* field, Field T::* /*member*/) {
        json_writer::separate(properties);
        json_writer::put_text(properties, field);
        properties += ':' + of<Field>(use);
        if (use == Use::answer) required.emplace_back(field);
      });
      named_[name] =
          R"({"type":"object","properties":)" + properties + R"(},"required":)" + json_writer::write(required) + '}';
    }
    return R"({"$ref":"#/components/schemas/)" + name + "\"}";
  }

  std::map<std::string, std::string> named_;
};

}  // namespace gpuward
