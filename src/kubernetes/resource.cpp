#include "kubernetes/resource.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward::k8s {

std::string url_escaped(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = is_letter(c) || is_digit(c) || contains("-._~", {&c, 1});
    escaped += is_plain ? std::string(1, c) : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  return escaped;
}

std::string Target::path() const {
  std::string path = resource.group.empty() ? fmt::format("/api/{}", resource.version)
                                            : fmt::format("/apis/{}/{}", resource.group, resource.version);
  if (!name_space.empty()) path += "/namespaces/" + url_escaped(name_space);
  path += fmt::format("/{}", resource.plural);
  if (!name.empty()) path += '/' + url_escaped(name);
  if (!subresource.empty()) path += fmt::format("/{}", subresource);
  return path;
}

std::string Target::describe() const {
  std::string text(resource.plural);
  if (!resource.group.empty()) text += fmt::format(".{}", resource.group);
  if (!subresource.empty()) text += fmt::format("/{}", subresource);
  if (!name.empty()) text += ' ' + name;
  if (!name_space.empty()) text += " in namespace " + name_space;
  return printable(text);
}

}  // namespace gpuward::k8s
