#include <set>

#include "formats/mig_parted.h"
#include "mig/closest.h"
#include "mig/plan.h"
#include "property.h"

namespace gpuward::mig {
namespace {

Devices wanted(const std::string& words) {
  return parse_goal({&words, 1}).value().devices;
}

Geometry geometry_of(std::string_view model) {
  return find_model(model).value()->geometry();
}

int pick(int from, int to) {
  return *rc::gen::resize(100, rc::gen::inRange(from, to + 1));
}

Geometry any_geometry() {
  return models()[pick(0, static_cast<int>(models().size()) - 1)].geometry();
}

Devices any_devices(const Geometry& geometry, int most, bool with_parts) {
  Devices devices;
  for (int left = pick(1, most); left > 0; --left) {
    ProfileName name = *parse_profile((*rc::gen::elementOf(geometry.profiles)).name);
    if (with_parts && pick(0, 3) == 0) name.compute = pick(1, name.slices);
    ++devices[name];
  }
  return devices;
}

std::string places(const Layout& layout) {
  std::string text;
  for (const Instance& instance : layout) text += fmt::format("{}@{} ", instance.profile, instance.start.value_or(-1));
  return text;
}

TEST(MigNames, EveryWayToWriteSlices) {
  for (const char* words : {"3g.40gb 1g.10gb:2", "1G.10GB,3g.40gb,1g.10gb", "2x1g.10gb 3c.3g.40gb",
                            "1g.10gbx2 3g.40gb=1", "nvidia.com/mig-3g.40gb mig-1g.10gb*2", "3g 10gb:2"})
    EXPECT_EQ(spell(resolve(wanted(words), geometry_of("h100"))), "3g.40gb 1g.10gb:2") << words;
  EXPECT_EQ(spell(wanted("1g.24gb+gfx 1g.24gb.me.all 1g.24gb+gfxx2")), "1g.24gb+me.all 1g.24gb+gfx:3");
  for (const std::string words :
       {"", "3", "4c.3g.40gb", "0g.5gb", "1g.10gb:0", "1g.10gb:", "1g.10gb+", "off 1g", "1g:1001"})
    EXPECT_FALSE(parse_goal({&words, 1})) << words;
  EXPECT_EQ(resource_name(*parse_profile("1g.10gb+me")), "nvidia.com/mig-1g.10gb.me");
  EXPECT_EQ(resource_name(*parse_profile("1c.3g.40gb")), std::nullopt);
}

TEST(MigModels, AreFoundByTheirNamesAndLabels) {
  for (const Model& model : models())
    EXPECT_EQ(find_model(model.name, model.whole_gb() * 1024).value()->gb, model.gb) << model.name;
  const auto gb = [](std::string_view name, Number mib = std::nullopt) {
    return find_model(name, mib).map(&Model::whole_gb).value_or(0);
  };
  EXPECT_EQ(gb("NVIDIA-A100-SXM4-80GB-MIG-1g.10gb"), 80);
  EXPECT_EQ(gb("a100-40"), 40);
  EXPECT_EQ(gb("h100"), 80);
  EXPECT_EQ(gb("NVIDIA H100", 95830), 94);
  EXPECT_EQ(gb("NVIDIA GB200", 189471), 186);
  for (const char* other : {"a100", "A100-SXM-64GB", "NVIDIA H20-3e", "NVIDIA RTX 6000", "NVIDIA A10", "80gb", ""})
    EXPECT_EQ(gb(other), 0) << other;
}

TEST(MigLayouts, LeaveTheMostRoom) {
  const Geometry h100 = geometry_of("h100");
  EXPECT_EQ(places(*best_layout(h100, wanted("3g.40gb"))), "3g.40gb@4 ");
  EXPECT_EQ(places(*best_layout(h100, wanted("1g.20gb 2g.20gb:3"))), "2g.20gb@0 2g.20gb@2 2g.20gb@4 1g.20gb@6 ");
  EXPECT_EQ(legal_layouts(h100, wanted("1g.10gb:3"))->size(), 35);  // 7 choose 3
  EXPECT_EQ(room_for(h100, *best_layout(h100, wanted("3g.40gb")), *h100.find("1g.10gb")), 4);
  EXPECT_EQ(completions(geometry_of("a30"), {}),
            (std::vector{wanted("4g.24gb"), wanted("2g.12gb:2"), wanted("2g.12gb 1g.6gb:2"), wanted("1g.6gb:4")}));
}

TEST(MigLayouts, SayWhatIsInTheWay) {
  const auto why = [](std::string_view model, const std::string& words) {
    const auto layout = best_layout(geometry_of(model), wanted(words));
    return layout ? "fits" : layout.error().message;
  };
  EXPECT_EQ(why("h100", "3g.40gb:2 1g.10gb"), "that takes 9 slices of memory, and it has 8");
  EXPECT_EQ(why("h100", "2g.20gb:3 1g.10gb:2"), "that takes 8 slices of compute, and it has 7");
  EXPECT_EQ(why("h100", "1g.10gb+me:2"), "it has room for 1 instance of 1g.10gb+me");
  EXPECT_EQ(why("h100", "3c.4g.40gb"), "it has no profile 3c.4g.40gb");
  EXPECT_EQ(why("h100", "2c.3g.40gb:2 1c.3g.40gb:2"), "fits");
  EXPECT_EQ(why("a30", "1g.6gb+me 2g.12gb+me"), "only one instance can have the media extensions");
  EXPECT_EQ(why("rtx-pro-6000", "1g.24gb+me.all 1g.24gb-me:3"), "fits");
  EXPECT_NE(why("rtx-pro-6000", "1g.24gb+me.all 1g.24gb"), "fits");
}

TEST(MigLayouts, NeverOverlapAndHoldWhatWasWanted) {
  expect_property([] {
    const Geometry geometry = any_geometry();
    const Devices devices = any_devices(geometry, 4, true);
    const auto layouts = legal_layouts(geometry, devices);
    RC_ASSERT(layouts.has_value() == fits(geometry, devices));
    for (const Layout& layout : layouts.value_or(std::vector<Layout>{})) {
      RC_ASSERT_FALSE(devices_in(layout) != devices);
      std::set<int> taken;
      for (const Instance& instance : layout) {
        const Profile& profile = *geometry.find(instance.profile);
        RC_ASSERT(std::ranges::count(profile.starts, instance.start) == 1);
        for (int i = 0; i < profile.size; ++i) RC_ASSERT(taken.insert(*instance.start + i).second);
      }
    }
  });
}

TEST(MigPlans, AreIdempotentAndDropOneInstanceWithoutTouchingTheRest) {
  expect_property([] {
    GpuState state{.gpu = {.mig_enabled = true}, .geometry = any_geometry()};
    const auto layouts = legal_layouts(state.geometry, any_devices(state.geometry, 3, false));
    if (!layouts) return;
    state.layout = (*layouts)[pick(0, static_cast<int>(layouts->size()) - 1)];
    for (Instance& instance : state.layout) instance.id = instance.start;
    RC_ASSERT_FALSE(plan_gpu(state, Goal{true, devices_in(state.layout)}).changes());
    Layout fewer = state.layout;
    fewer.erase(fewer.begin() + pick(0, static_cast<int>(fewer.size()) - 1));
    RC_ASSERT(difference(plan_gpu(state, Goal{true, devices_in(fewer)}).layout, state.layout).empty());
  });
}

TEST(MigClosest, AlwaysFitsEvenForAnotherModelsProfiles) {
  expect_property([] {
    const Geometry geometry = any_geometry();
    const auto sets = closest(geometry, any_devices(pick(0, 1) == 0 ? geometry : any_geometry(), 10, true));
    RC_ASSERT_FALSE(sets.empty());
    for (const Devices& devices : sets) RC_ASSERT(!devices.empty() && fits(geometry, devices));
  });
}

TEST(MigParted, WhatIsWrittenReadsBack) {
  expect_property([] {
    NamedConfig config{*rc::gen::element<std::string>("lab", "true", "1.5", "all-1g.10gb")};
    for (int left = pick(1, 3); left > 0; --left) {
      ConfigEntry& entry = config.entries.emplace_back();
      entry.goal.is_enabled = pick(0, 3) > 0;
      if (entry.goal.is_enabled && pick(0, 3) > 0) entry.goal.devices = any_devices(any_geometry(), 5, true);
      if (pick(0, 1) == 0) entry.indexes = std::vector<std::int64_t>(pick(0, 2), pick(0, 255));
      if (pick(0, 1) == 0) entry.filter.push_back(*rc::gen::element(PciId{0x233010DE}, PciId{0x1E10, 0x16C110DE}));
    }
    RC_ASSERT_FALSE(parse_parted_configs(write_parted_configs({config})).value() != std::vector{config});
    RC_ASSERT_FALSE(parse_parted_configs(write_config_map(config)).value().back() != config);
  });
}

}  // namespace
}  // namespace gpuward::mig
