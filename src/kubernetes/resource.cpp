#include "kubernetes/resource.h"

#include <fmt/core.h>

#include "base/text.h"
#include "base/url_escaping.h"

namespace gpuward::k8s {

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
