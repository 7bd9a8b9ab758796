#include <nlohmann/json.hpp>

#include "formats/yaml.h"
#include "kubernetes/dump/json_parser.h"
#include "kubernetes/dump/read_cluster.h"
#include "kubernetes/dump/yaml_parser.h"
#include "property.h"

namespace gpuward::k8s {
namespace {

using Json = nlohmann::json;

std::string text_from(const std::vector<std::string>& pieces, int most) {
  std::string text;
  for (int left = *rc::gen::resize(100, rc::gen::inRange(0, most + 1)); left > 0; --left) {
    text += *rc::gen::elementOf(pieces);
  }
  return text;
}

std::string any_text() {
  return text_from({"a", "word", " ", ": ", " #", "\n", "\t", "\"", "'", "\\", "- ", "\x01", "é", "🚀", "1", "{}"}, 5);
}

Json any_json(int depth) {
  const int shape = *rc::gen::resize(100, rc::gen::inRange(0, depth > 0 ? 6 : 4));
  if (shape == 0) return *rc::gen::element(Json(), Json(true), Json(false), Json(-12), Json(0.5));
  if (shape < 4) return any_text();
  Json json = shape == 4 ? Json::array() : Json::object();
  for (int left = *rc::gen::resize(100, rc::gen::inRange(0, 4)); left > 0; --left) {
    (shape == 4 ? json.emplace_back() : json["k" + any_text()]) = any_json(depth - 1);
  }
  return json;
}

TEST(Quantity, CountsAsTheSchedulerDoes) {
  EXPECT_EQ(parse_quantity("1.5", kCpu), 1500);
  EXPECT_EQ(parse_quantity("100u", kCpu), 1);
  EXPECT_EQ(parse_quantity(".5Gi", kMemory), 512 << 20);
  EXPECT_EQ(parse_quantity("129e6", kMemory), 129'000'000);
  EXPECT_EQ(parse_quantity("1E", kMemory), 1'000'000'000'000'000'000);
  EXPECT_EQ(parse_quantity("1288490188800m", kMemory), 1'288'490'189);
  EXPECT_EQ(parse_quantity("1k", kWholeGpu), 1000);
  EXPECT_EQ(parse_quantity("99999999999999999999999999Ei", kCpu), parse_quantity("1e999", kMemory));
  for (const auto* text : {"", "Gi", "1GB", "1K", "-1", "1.2.3", "1e", "1 Gi"}) {
    EXPECT_EQ(parse_quantity(text, kMemory), std::nullopt) << text;
  }
}

TEST(Quantity, ReadsWhatItWrites) {
  expect_property([] {
    const std::int64_t amount = *rc::gen::inRange<std::int64_t>(0, 1'000'000) << *rc::gen::inRange(0, 41);
    const auto resource = *rc::gen::element(kCpu, kMemory, kWholeGpu);
    RC_ASSERT(parse_quantity(quantity_text(amount, resource), resource) == amount);
  });
}

TEST(DumpJson, ReadsWhatNlohmannWrites) {
  expect_property([] {
    const Json json = any_json(4);
    const std::string text =
        json.dump(*rc::gen::element(-1, 4), ' ', *rc::gen::arbitrary<bool>()) + std::string(16, '\0');
    Tree tree;
    RC_ASSERT(JsonParser(text, tree).value());
    RC_ASSERT(json_of(tree.root()) == json);
  });
}

TEST(DumpYaml, ReadsWhatIsWritten) {
  expect_property([] {
    const Json json{{"top", any_json(4)}};
    const std::string text = write_yaml(nlohmann::ordered_json::parse(json.dump()));
    YamlParser parser;
    RC_ASSERT(json_of(parser.parse(text, 1).value()) == json);
  });
}

TEST(DumpYaml, TheQuickParserAgreesWithLibyamlOrDeclines) {
  int accepted = 0;
  expect_property([&] {
    for (int round = 0; round < 25; ++round) {
      const std::string text =
          "a:" +
          text_from({"\n", "\n  ", "\n  ",   "\n    ",   "\nb:", "\n  c:", "\n- ", "- ", " ",      " ",   " x", " x",
                     "y",  ":",    " |\n  ", " |-\n   ", " 'q'", " 'q",    "'",    "\t", " \"q\"", " {}", " #", " ~"},
                    6) +
          '\n';
      Tree tree;
      if (!parse_block_yaml(text, tree)) continue;
      ++accepted;
      RC_LOG() << text << "---\n";
      YamlParser parser;
      RC_ASSERT(json_of(parser.parse_with_libyaml(text, 1).value()) == json_of(tree.root()));
    }
  });
  EXPECT_GT(accepted, 500);
}

TEST(Dump, AListThatIsCutOffIsNeverTakenForWhole) {
  const Json list = Json::parse(R"({"apiVersion": "v1", "kind": "List", "items": [
      {"kind": "Node", "metadata": {"name": "a"}}, {"kind": "Pod", "metadata": {"name": "b\u00e9"}}]})");
  const std::string json = list.dump(2, ' ', true);
  const std::string yaml = write_yaml(nlohmann::ordered_json::parse(json));
  for (const auto& [text, end] : {std::pair(json, json.size()), {yaml, yaml.find("List")}}) {
    for (std::size_t size = text.find('[') == std::string::npos ? text.find('-') : 1; size < end; ++size) {
      Cluster cluster;
      EXPECT_FALSE(read_objects(text.substr(0, size), cluster)) << text.substr(0, size);
    }
    Cluster cluster;
    EXPECT_TRUE(read_objects(text, cluster));
    EXPECT_EQ(cluster.pods.at(0).name, "bé");
  }
}

}  // namespace
}  // namespace gpuward::k8s
