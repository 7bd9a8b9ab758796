#pragma once

#include "kubernetes/dump/collector.h"
#include "kubernetes/dump/window.h"
#include "kubernetes/dump/yaml_parser.h"

// Each of these hands the collector one object at a time. Errors name the line.

namespace gpuward::k8s {

// JSON and YAML documents in any mix. Lines between them, such as prompts and warnings, are passed over.
Result<void> read_documents(ByteSource& text, Collector& collector);

// The one at the front of the window.
Result<void> read_json_document(Window& window, Collector& collector);
Result<void> read_yaml_document(Window& window, YamlParser& parser, Collector& collector);

bool opens_yaml_document(std::string_view line);

}  // namespace gpuward::k8s
