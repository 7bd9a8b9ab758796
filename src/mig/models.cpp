#include "mig/models.h"

#include <algorithm>
#include <bit>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::mig {
namespace {

using enum Model::Family;

// docs/mig.md says where each row comes from.
// clang-format off
constexpr auto kModels = std::to_array<Model>({
  {0x20B7, "NVIDIA A30",             "24gb pcie",           a30,          {6, 12, 24}},
  {0x20B0, "NVIDIA A100-SXM4-40GB",  "sxm",                 seven_slices, {5, 10, 20, 40}},
  {0x20F1, "NVIDIA A100-PCIE-40GB",  "",                    seven_slices, {5, 10, 20, 40}},
  {0x20B1, "NVIDIA A100-PCIE-40GB",  "",                    seven_slices, {5, 10, 20, 40}},
  {0x20B2, "NVIDIA A100-SXM4-80GB",  "sxm",                 seven_slices, {10, 20, 40, 80}},
  {0x20B5, "NVIDIA A100 80GB PCIe",  "",                    seven_slices, {10, 20, 40, 80}},
  {0x20F6, "NVIDIA A800 40GB",       "active pcie",         seven_slices, {5, 10, 20, 40}},
  {0x20F3, "NVIDIA A800-SXM4-80GB",  "sxm",                 seven_slices, {10, 20, 40, 80}},
  {0x20F5, "NVIDIA A800 80GB PCIe",  "",                    seven_slices, {10, 20, 40, 80}},
  {0x20B6, "NVIDIA PG506-232",       "96gb",                seven_slices, {12, 24, 48, 96}},
  {0x2330, "NVIDIA H100 80GB HBM3",  "sxm sxm5",            seven_slices, {10, 20, 40, 80}, true},
  {0x2331, "NVIDIA H100 PCIe",       "80gb",                seven_slices, {10, 20, 40, 80}, true},
  {0x2321, "NVIDIA H100 NVL",        "94gb pcie",           seven_slices, {12, 24, 47, 94}},
  {0x233D, "NVIDIA H100 96GB",       "sxm sxm5 pcie",       seven_slices, {12, 24, 48, 96}},
  {0x2324, "NVIDIA H800",            "80gb sxm sxm5",       seven_slices, {10, 20, 40, 80}, true},
  {0x2322, "NVIDIA H800 PCIe",       "80gb",                seven_slices, {10, 20, 40, 80}, true},
  {0x233A, "NVIDIA H800 NVL",        "94gb pcie",           seven_slices, {12, 24, 47, 94}},
  {0x2329, "NVIDIA H20",             "96gb sxm",            seven_slices, {12, 24, 48, 96}},
  {0x2342, "NVIDIA GH200 480GB",     "96gb 120gb",          seven_slices, {12, 24, 48, 96}, true},
  {0x2348, "NVIDIA GH200 144G HBM3e", "144gb",              seven_slices, {18, 36, 72, 144}},
  {0x2335, "NVIDIA H200",            "141gb sxm sxm5",      seven_slices, {18, 35, 71, 141}},
  {0x233B, "NVIDIA H200 NVL",        "141gb pcie",          seven_slices, {18, 35, 71, 141}},
  {0x2901, "NVIDIA B200",            "180gb sxm sxm6",      seven_slices, {23, 45, 90, 180}},
  {0x2941, "NVIDIA GB200",           "186gb hgx",           seven_slices, {23, 47, 93, 186}, true},
  {0x2941, "NVIDIA GB200",           "189gb hgx",           seven_slices, {24, 47, 95, 189}},
  {0x3182, "NVIDIA B300 SXM6 AC",    "269gb sxm",           seven_slices, {34, 67, 135, 269}},
  {0x31C2, "NVIDIA GB300",           "278gb",               seven_slices, {35, 70, 139, 278}},
  {0x2BB5, "NVIDIA RTX PRO 6000 Blackwell Server Edition",            "96gb", rtx_pro, {24, 48, 96}},
  {0x2BB1, "NVIDIA RTX PRO 6000 Blackwell Workstation Edition",       "96gb", rtx_pro, {24, 48, 96}},
  {0x2BB4, "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition", "96gb", rtx_pro, {24, 48, 96}},
});
// clang-format on

// A profile begins at a multiple of its size, and has the first `places` of those.
struct Shape {
  Model::Family family;
  int slices;
  int size;
  int places;
  int most;
  std::string_view suffix;
};

// clang-format off
constexpr auto kShapes = std::to_array<Shape>({
  {seven_slices, 1, 1, 7, 7},
  {seven_slices, 1, 1, 7, 1, "+me"},
  {seven_slices, 1, 2, 4, 4},
  {seven_slices, 2, 2, 3, 3},
  {seven_slices, 3, 4, 2, 2},
  {seven_slices, 4, 4, 1, 1},
  {seven_slices, 7, 8, 1, 1},

  {a30, 1, 1, 4, 4},
  {a30, 1, 1, 4, 1, "+me"},
  {a30, 2, 2, 2, 2},
  {a30, 2, 2, 2, 1, "+me"},
  {a30, 4, 4, 1, 1},

  {rtx_pro, 1, 1, 4, 4},
  {rtx_pro, 1, 1, 4, 4, "+gfx"},
  {rtx_pro, 1, 1, 4, 1, "+me"},
  {rtx_pro, 1, 1, 4, 1, "+me.all"},
  {rtx_pro, 1, 1, 4, 4, "-me"},
  {rtx_pro, 2, 2, 2, 2},
  {rtx_pro, 2, 2, 2, 2, "+gfx"},
  {rtx_pro, 2, 2, 2, 1, "+me.all"},
  {rtx_pro, 2, 2, 2, 2, "-me"},
  {rtx_pro, 4, 4, 1, 1},
  {rtx_pro, 4, 4, 1, 1, "+gfx"},
});
// clang-format on

using Words = std::vector<std::string>;
using Candidates = std::vector<const Model*>;

// A product label goes on with "-MIG-1g.10gb" or "-SHARED".
Words words_of(std::string_view name) {
  std::string spaced = to_lower(name);
  std::ranges::replace_if(
      spaced, [](char c) { return !is_letter(c) && !is_digit(c); }, ' ');
  Words words;
  for (const std::string_view word : split_words(spaced)) {
    if (word == "mig" || word == "shared") break;
    if (word != "nvidia" && word != "tesla") words.emplace_back(word);
  }
  return words;
}

// "a100", "6000": the first word with a digit.
std::string chip_of(const Model& model) {
  const Words words = words_of(model.name);
  return *std::ranges::find_if(words, [](const std::string& word) { return std::ranges::any_of(word, is_digit); });
}

bool goes_by(const Model& model, const Words& words) {
  const Words own = words_of(fmt::format("{} {}", model.name, model.also));
  return holds(words, chip_of(model)) && (model.family != rtx_pro || holds(words, "pro")) &&
         std::ranges::all_of(words, [&](const std::string& word) {
           return holds(own, word) || holds(own, word + 'b') || holds(own, word + "gb");
         });
}

// Null where they differ, and nothing decides between them.
const Model* choose(const Candidates& candidates, Number memory_mib) {
  const auto is_alike = [&](const Model* model) { return model->gb == candidates.front()->gb; };
  if (std::ranges::all_of(candidates, is_alike)) return candidates.empty() ? nullptr : candidates.front();
  if (memory_mib) {
    return std::ranges::min(candidates, {},
                            [&](const Model* model) { return std::abs(model->whole_gb() - *memory_mib / 1024); });
  }
  const auto usual = std::ranges::find_if(candidates, &Model::is_usual);
  return usual == candidates.end() ? nullptr : *usual;
}

}  // namespace

Geometry Model::geometry() const {
  Geometry geometry;
  for (const Shape& shape : kShapes) {
    if (shape.family != family) continue;
    const int memory = gb.at(std::countr_zero(static_cast<unsigned>(shape.size)));
    Profile profile{.name = fmt::format("{}g.{}gb{}", shape.slices, memory, shape.suffix),
                    .slices = shape.slices,
                    .size = shape.size,
                    .most = shape.most};
    for (int place = 0; place < shape.places; ++place) profile.starts.push_back(place * shape.size);
    geometry.profiles.push_back(std::move(profile));
  }
  return geometry;
}

int Model::whole_gb() const {
  return std::ranges::max(gb);
}

std::uint32_t Model::pci_id() const {
  constexpr std::uint32_t kNvidia = 0x10DE;
  return std::uint32_t{pci_device} << 16 | kNvidia;
}

std::span<const Model> models() {
  return kModels;
}

Result<const Model*> find_model(std::string_view name, Number memory_mib) {
  const Words words = words_of(name);
  Candidates candidates;
  for (const Model& model : kModels) {
    if (goes_by(model, words)) candidates.push_back(&model);
  }
  if (const Model* model = choose(candidates, memory_mib)) return model;

  Words choices;
  for (const Model* model : candidates) add_once(choices, fmt::format("{}-{}gb", chip_of(*model), model->whole_gb()));
  if (!choices.empty()) return fail("'{}' comes in several sizes; write {}", name, join(choices, " or "));
  for (const Model& model : kModels) add_once(choices, model.family == rtx_pro ? "rtx-pro-6000" : chip_of(model));
  return fail("'{}' is not among the models that are known to have MIG: {}", name, join(choices, ", "));
}

const Model* model_with_id(std::uint32_t pci_id, Number memory_mib) {
  Candidates candidates;
  for (const Model& model : kModels) {
    if (model.pci_id() == pci_id) candidates.push_back(&model);
  }
  return choose(candidates, memory_mib);
}

}  // namespace gpuward::mig
