#pragma once

#include <string>
#include <string_view>

namespace gpuward::k8s {

// A kind of object, as the API's paths name it.
struct Resource {
  std::string_view group;  // empty for the core group
  std::string_view version;
  std::string_view plural;
};

constexpr Resource kNodes{"", "v1", "nodes"};
constexpr Resource kPods{"", "v1", "pods"};
constexpr Resource kEvents{"", "v1", "events"};
constexpr Resource kLeases{"coordination.k8s.io", "v1", "leases"};

// One object, or without a name all of its kind.
struct Target {
  Resource resource;
  std::string name_space;  // empty for an object that has none, or for all namespaces
  std::string name;
  std::string_view subresource;

  [[nodiscard]] std::string path() const;
  [[nodiscard]] std::string describe() const;  // such as "pods/eviction web-1 in namespace shop"
};

}  // namespace gpuward::k8s
