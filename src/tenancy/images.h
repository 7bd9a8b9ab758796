#pragma once

#include "tenancy/ruling.h"

namespace gpuward::lab {

struct ImageName {
  std::string repository;  // with its registry: "docker.io/library/ubuntu"
  std::string version;     // ":22.04" or "@sha256:..."

  [[nodiscard]] std::string text() const { return repository + version; }
};

Ruling<ImageName> parse_image(std::string_view text);

// "*" stands for any text. A pattern with no registry is for Docker Hub, unless it begins with "*", and one with no tag
// is for every tag.
Ruling<void> check_image_pattern(std::string_view pattern);
bool image_matches(std::string_view pattern, const ImageName& image);

Ruling<void> admit_image(const Group& group, const ImageName& image);

}  // namespace gpuward::lab
