#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "base/lists.h"
#include "base/text.h"
#include "docker/streams.h"
#include "formats/mount_table.h"
#include "formats/sudoers.h"
#include "lab/client/terminal.h"
#include "lab/client/unpack.h"
#include "property.h"
#include "tenancy/allowances.h"
#include "tenancy/audit.h"
#include "tenancy/grants.h"
#include "tenancy/images.h"
#include "tenancy/picking.h"
#include "tenancy/syntax.h"
#include "tenancy/throttle.h"

namespace gpuward::lab {
namespace {

namespace fs = std::filesystem;

std::string made_of(const std::vector<std::string>& pieces, int most = 8) {
  return join(*rc::gen::resize(most, rc::gen::container<std::vector<std::string>>(rc::gen::elementOf(pieces))), "");
}

// Eight GPUs on two sockets and four PCIe switches, with NVLink bridges between those given.
Inventory server(const std::vector<std::pair<int, int>>& bridges = {}) {
  Inventory inventory;
  const auto address = [](int gpu) { return PciAddress{0, static_cast<std::uint8_t>(gpu + 1)}; };
  for (int gpu = 0; gpu < 8; ++gpu) {
    inventory.report.gpus.push_back({.index = gpu, .uuid = fmt::format("GPU-0000000{}", gpu), .pci = address(gpu)});
    inventory.report.gpu_verdicts.push_back(Verdict::healthy);
    inventory.places.push_back({std::to_string(gpu / 4), std::to_string(gpu / 2), std::to_string(gpu)});
  }
  for (const auto& [one, other] : bridges) {
    inventory.report.gpus[one].nvlinks = {{.up = true, .peer = address(other)}};
    inventory.report.gpus[other].nvlinks = {{.up = true, .peer = address(one)}};
  }
  return inventory;
}

std::string picked(const Inventory& inventory, int count, const std::string& others = "", const std::string& own = "") {
  Lab lab{{{.name = "own"}, {.name = "other"}}};
  for (const char gpu : own) append(lab.groups[0].shares, shares_named(std::string(1, gpu), inventory.report.gpus));
  for (const char gpu : others) append(lab.groups[1].shares, shares_named(std::string(1, gpu), inventory.report.gpus));
  std::string numbers;
  for (const Share& share : pick_shares(lab, lab.groups[0], inventory, count, "", {}).value_or(std::vector<Share>{}))
    numbers += share.uuid.back();
  std::ranges::sort(numbers);
  return numbers;
}

TEST(Lab, ACountPicksGpusThatAreCloseAndLeavesTheRestWhole) {
  EXPECT_EQ(picked(server(), 2, "0"), "23");
  EXPECT_EQ(picked(server(), 4, "1"), "4567");
  EXPECT_EQ(picked(server(), 1, "5"), "4");
  EXPECT_EQ(picked(server(), 1, "0", "6"), "7");
  EXPECT_EQ(picked(server({{1, 6}}), 2), "16");
  Inventory ailing = server({{1, 6}});
  ailing.report.gpu_verdicts[6] = Verdict::warn;
  ailing.report.gpus[0].processes = {{.pid = 1}};
  EXPECT_EQ(picked(ailing, 2, "2"), "45");
  EXPECT_EQ(picked(ailing, 7, "2"), "");
}

TEST(Lab, NoRunOfGrantsAndRevokesGivesADeviceTwoOwners) {
  std::vector<Gpu> gpus = server().report.gpus;
  gpus[0].mig_devices = {{.index = 0, .uuid = "MIG-a", .gpu_instance = 1},
                         {.index = 1, .uuid = "MIG-b", .gpu_instance = 1},
                         {.index = 2, .uuid = "MIG-c", .gpu_instance = 2}};
  expect_property([&] {
    Lab lab{{{.name = "a"}, {.name = "b"}}};
    for (int step = 0; step < 20; ++step) {
      Group& group = lab.groups[*rc::gen::element(0, 1)];
      const auto shares =
          find_shares({*rc::gen::element<std::string>("0", "1", "0:0", "0:1", "0:2", "0:2,1", "all")}, gpus, group)
              .value();
      const std::vector<Share> before = group.shares;
      const bool grants = *rc::gen::element(true, true, false);
      const bool is_done = (grants ? grant(lab, group, shares, gpus) : revoke(group, shares, gpus)).has_value();
      for (const Share& share : shares)
        RC_ASSERT((is_done ? covers(group.shares, share) == grants : group.shares == before));
      for (const Share& share : lab.groups[0].shares) RC_ASSERT(!overlaps(lab.groups[1].shares, share));
      const Group* of_a = owner_of({"MIG-a", *gpus[0].uuid}, lab);
      const Group* of_b = owner_of({"MIG-b", *gpus[0].uuid}, lab);
      RC_ASSERT(of_a == nullptr || of_b == nullptr || of_a == of_b);
    }
  });
}

TEST(Lab, ImagesAreComparedByTheirFullNames) {
  const auto matches = [](std::string_view pattern, std::string_view image) {
    return image_matches(pattern, parse_image(image).value());
  };
  EXPECT_TRUE(matches("ubuntu", "docker.io/library/ubuntu:22.04"));
  EXPECT_TRUE(matches("index.docker.io/tensorflow/*", "tensorflow/tensorflow@sha256:ab"));
  EXPECT_TRUE(matches("docker.io/*", "pytorch/pytorch"));
  EXPECT_TRUE(matches("localhost:5000/a:2.*", "localhost:5000/a:2.1"));
  EXPECT_TRUE(matches("*", "nvcr.io/nvidia/pytorch:24.01-py3"));
  EXPECT_FALSE(matches("ubuntu:22.04", "ubuntu"));
  EXPECT_FALSE(matches("ubuntu:22.04", "ubuntu:22.04@sha256:ab"));
  EXPECT_FALSE(matches("ubuntu*", "ubuntu.example/x"));
  EXPECT_FALSE(matches("tensorflow/*", "example.com/tensorflow/x"));
  EXPECT_FALSE(parse_image("nvcr.io/nvidia/../other/x"));
}

TEST(Lab, PortsThatAreAllowedAndTakenBackAreASet) {
  expect_property([] {
    Group group;
    std::array<bool, 31> expected{};
    for (int step = 0; step < 8; ++step) {
      const std::int64_t first = *rc::gen::resize(100, rc::gen::inRange(1, 25));
      const PortRange range = parse_port_range(text_of(PortRange{first, first + *rc::gen::element(0, 1, 5)})).value();
      const bool adds = *rc::gen::element(true, false);
      adds ? allow(group.allowance, {.ports = {range}}) : static_cast<void>(disallow(group, {.ports = {range}}));
      std::fill(expected.begin() + range.first, expected.begin() + range.last + 1, adds);
    }
    for (std::size_t port = 0; port < expected.size(); ++port)
      RC_ASSERT(admit_port(group, port).has_value() == expected.at(port));
  });
}

TEST(Lab, AVolumesPathsAreAsTheFileSystemWouldReadThem) {
  expect_property([] {
    const std::string path = '/' + made_of({"/", "..", ".", "a", "/../", "b c"});
    std::string expected =
        fs::path('/' + path.substr(std::min(path.find_first_not_of('/'), path.size()))).lexically_normal();
    if (expected.size() > 1 && expected.ends_with('/')) expected.pop_back();
    RC_ASSERT(parse_volume(path + ":/x:ro").value().source == expected);
  });
}

TEST(Lab, OutputAndKeysDoNotDependOnHowTheyAreCut) {
  expect_property([] {
    const auto in_pieces = [](std::string_view all, const auto& take) {
      for (std::size_t size = 0; !all.empty(); all.remove_prefix(size))
        take(all.substr(0, size = std::min(*rc::gen::element<std::size_t>(1, 3, 9), all.size())));
    };
    const std::string typed = made_of({"a", "b", "\x10"}, 20);
    DetachWatch watch("aab");
    std::string passed;
    in_pieces(typed + 'x', [&](std::string_view piece) { passed += watch.pass(piece); });
    RC_ASSERT(passed == (typed + 'x').substr(0, typed.find("aab")));

    std::array<std::string, 2> expected;
    std::string stream;
    for (const int output : {0, 1, 1, 0}) {
      const std::string bytes = made_of({"a", std::string(1, '\0'), "\x01"});
      stream += std::string{static_cast<char>(output + 1), 0, 0, 0, 0, 0, 0, static_cast<char>(bytes.size())} + bytes;
      expected.at(output) += bytes;
    }
    docker::OutputSplitter splitter(false);
    std::array<std::string, 2> got;
    const auto sink = [&](bool is_error, std::string_view bytes) {
      got.at(is_error ? 1 : 0) += bytes;
      return Result<void>();
    };
    in_pieces(stream, [&](std::string_view piece) { RC_ASSERT(splitter.add(piece, sink).has_value()); });
    RC_ASSERT(got == expected);
  });
}

TEST(Lab, NoArchiveWritesOutsideItsDestination) {
  using Type = TarEntry::Type;
  const fs::path base = fs::temp_directory_path() / fmt::format("gpuward-unpack-{}", ::getpid());
  int unpacked = 0;
  expect_property([&] {
    fs::remove_all(base);
    fs::create_directories(base / "into");
    std::ofstream(base / "into/kept") << "kept";
    const std::vector<std::string> places{"top",     "top/a",   "top/a/kept",
                                          "top/a/b", "top/b",   "top/../kept",
                                          "kept",    "../kept", (base / "into/kept").native()};
    const std::vector<std::string> targets{"..",    "../kept",    "../..", (base / "into").native(),
                                           "top/a", "top/a/kept", "kept"};
    std::string archive;
    TarWriter out([&](std::string_view bytes) { return archive += bytes, Result<void>(); });
    RC_ASSERT(
        out.begin({"top", *rc::gen::element(Type::folder, Type::folder, Type::symlink), ".", 0, 0755}).has_value());
    for (int count = 0; count < 3; ++count) {
      const Type type = *rc::gen::element(Type::file, Type::folder, Type::symlink, Type::symlink, Type::hard_link);
      RC_ASSERT(
          out.begin({*rc::gen::oneOf(rc::gen::elementOf(places), rc::gen::element<std::string>("top/a", "top/a/kept")),
                     type, *rc::gen::elementOf(targets), 0, 0644})
              .has_value());
    }
    RC_ASSERT(out.finish().has_value());
    std::string_view rest = archive;
    TarReader in([&] { return std::exchange(rest, {}); });
    unpacked += unpack(in, base / "into", "copy") ? 1 : 0;

    RC_ASSERT(fs::file_size(base / "into/kept") == 4U && fs::hard_link_count(base / "into/kept") == 1U);
    RC_ASSERT(std::distance(fs::directory_iterator(base / "into"), {}) == 2 &&
              std::distance(fs::directory_iterator(base), {}) == 1);
  });
  fs::remove_all(base);
  EXPECT_GT(unpacked, 0);
}

TEST(Lab, ARuleIsFoundWhateverLinesComeBeforeIt) {
  expect_property([] {
    const std::string noise = made_of({"kim", " ", "ALL", "=", "(", ")", ":", ",", "!", "\\", "\n", "#", "\"",
                                       "Cmnd_Alias A", "A", "NOPASSWD:", "sha256:", "/bin/*"},
                                      30);
    SudoersReader reader;
    reader.read(noise + "\n\nlee gpu01 = /usr/bin/docker cp *\n", "sudoers",
                [](const std::string& /*path*/, bool /*is_folder*/) {});
    const NodeReport report = audit({.sudo_rules = reader.rules()});
    RC_ASSERT(std::ranges::any_of(
        report.findings, [](const Finding& finding) { return contains(finding.subject.value_or(""), "lee"); }));
  });
}

TEST(Lab, AFolderIsOnTheLatestOfItsNearestMounts) {
  const auto mounts = parse_mount_table(
      "1 0 8:1 / / rw - ext4 a rw\nnonsense\n2 1 8:2 / /my\\040data rw shared:1 - xfs b rw\n3 2 8:2 / /my\\040data "
      "rw,nosuid - xfs b rw\n");
  EXPECT_FALSE(mount_holding("/my data/a", mounts)->allows_setuid);
  EXPECT_EQ(mount_holding("/my database", mounts)->point, "/");
}

TEST(Lab, AFloodIsHeldToTheRate) {
  Throttle throttle;
  int admitted = 0;
  for (int millisecond = 0; millisecond <= 10'000; ++millisecond) {
    if (!throttle.admit(1000, millisecond / 1000.0)) continue;
    ++admitted;
    throttle.release(1000);
  }
  EXPECT_NEAR(admitted, Throttle::kBurst + 10 * Throttle::kPerSecond, 2);
  EXPECT_TRUE(throttle.admit(1001, 10));
}

}  // namespace
}  // namespace gpuward::lab
