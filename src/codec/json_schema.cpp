#include "codec/json_schema.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "base/text.h"

namespace gpuward {

// "gpuward::Timeline::Span" gives "TimelineSpan".
std::string JsonSchemas::name_for(const std::type_info& type, Use use) {
  const std::unique_ptr<char, void (*)(void*)> full(abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr),
                                                    std::free);
  std::string name = replace_all(replace_all(full ? full.get() : type.name(), "gpuward::", ""), "fleet::", "");
  std::erase_if(name, [](char c) { return !is_letter(c); });
  return use == Use::request && !name.ends_with("Request") ? name + "Sent" : name;
}

}  // namespace gpuward
