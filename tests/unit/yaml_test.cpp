#include "formats/yaml.h"

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "kubernetes/kubeconfig.h"
#include "property.h"

namespace gpuward {
namespace {

using Tree = nlohmann::ordered_json;

std::string awkward_text() {
  const auto piece = rc::gen::element<std::string>("a", "no", "Y", "null", "~", "1", "0x1F", "1e3", ".", ":", " ", "\n",
                                                   "\r", "\t", "#", "- ", "'", "\"", "\\", "&", "*", "<<", "{", "é",
                                                   "\u2028", "\x1b", "---", "2026-01-02");
  return join(*rc::gen::resize(5, rc::gen::container<std::vector<std::string>>(piece)), "");
}

TEST(Yaml, AnyTextComesBackAsItWasWritten) {
  expect_property([] {
    const Tree tree{{awkward_text(), Tree::array({awkward_text(), 7, true, nullptr, Tree::object(), 0.5})}};
    const auto read = parse_yaml(write_yaml(tree));
    RC_ASSERT(read.has_value());
    RC_ASSERT(read->at(0).dump() == tree.dump());
  });
}

TEST(Yaml, AnyTextAsAKubeconfigIsRefusedByTheFilesName) {
  expect_property([] {
    const std::array files{k8s::KubeconfigFile{"config", awkward_text() + "contexts:" + awkward_text()}};
    RC_ASSERT(k8s::read_kubeconfig(files, std::nullopt).error().message.starts_with("config: "));
  });
}

TEST(Yaml, AliasesCannotMultiplyOrNestWithoutEnd) {
  std::string wide = "a0: &a0 [x]\n";
  std::string deep = wide;
  for (int i = 1; i < 200; ++i) {
    wide += fmt::format("a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
    deep += fmt::format("a{0}: &a{0} [*a{1}]\n", i, i - 1);
  }
  EXPECT_TRUE(parse_yaml(wide).error().message.ends_with("more than a million values"));
  EXPECT_TRUE(parse_yaml(deep).error().message.ends_with("nested more than 100 deep"));
  EXPECT_EQ(parse_yaml("a: 1\nb: 2\na: 3").error().message, "line 3: the key a is there twice");
}

}  // namespace
}  // namespace gpuward
