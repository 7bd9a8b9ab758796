#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "base/child.h"
#include "base/host_pattern.h"
#include "base/text.h"
#include "base/time.h"
#include "model/pci_address.h"

namespace gpuward {
namespace {

TEST(Printable, SpellsOutWhatWouldSteerATerminal) {
  EXPECT_EQ(printable("a\x1b[2Jb\x07"), "a\\x1b[2Jb\\x07");
  EXPECT_EQ(printable("\xc2\x9b"), "\\xc2\\x9b");
  EXPECT_EQ(printable("bad \xff byte"), "bad \\xff byte");
  EXPECT_EQ(printable("11月 café"), "11月 café");
}

TEST(Duration, ReadsUnitsAndRefusesTheRest) {
  EXPECT_EQ(parse_duration("250ms"), Seconds(0.25));
  EXPECT_EQ(parse_duration("5m"), Seconds(300));
  EXPECT_EQ(parse_duration("7"), Seconds(7));
  for (const char* bad : {"", "-1s", "5 parsecs", "s", "99999d"}) EXPECT_FALSE(parse_duration(bad)) << bad;
}

TEST(PciAddress, ReadsEverySpellingAsOne) {
  for (const char* text : {"0000:3b:00.0", "00000000:3B:00.0", "0000:3b:00", "3b:00.0"}) {
    EXPECT_EQ(parse_pci_address(text).value_or(PciAddress{}).text(), "0000:3b:00.0") << text;
  }
  for (const char* bad : {"", "12:34", "0000:3b:20.0", "0000:100:00.0", "0000:3b:00.8"})
    EXPECT_FALSE(parse_pci_address(bad)) << bad;
}

TEST(HostPattern, MatchesGlobsAndSlurmRanges) {
  EXPECT_TRUE(host_matches("gpu[01-16,20]", "gpu07"));
  EXPECT_TRUE(host_matches("gpu[01-16,20]", "GPU20.example.org"));
  EXPECT_TRUE(host_matches("login*,r[1-2]n[8-10]", "r2n10"));
  EXPECT_FALSE(host_matches("gpu[01-16]", "gpu7"));
  EXPECT_FALSE(host_matches("gpu[01-16]", "gpu17"));
  EXPECT_FALSE(host_matches("gpu?", "gpu10"));
  EXPECT_FALSE(host_matches("*a*a*a*a*a*a*a*a*a*a*a*a*b", std::string(200, 'a')));
}

TEST(HostPattern, RefusesWhatCannotMatch) {
  for (const char* bad : {"", "gpu[1-", "gpu]", "gpu[9-1]", "gpu[a]", "a,,b"})
    EXPECT_FALSE(check_host_pattern(bad)) << bad;
}

TEST(Child, KeepsWhatAHungChildSaidInTime) {
  auto child = Child::fork([](const LineSink& send) {
    send("before");
    ::pause();
  });
  ASSERT_TRUE(child);
  std::vector<std::string> lines;
  const ChildEnd end =
      child->collect(deadline_in(Seconds(0.5)), [&](std::string_view line) { lines.emplace_back(line); });
  EXPECT_EQ(end.how, ChildEnd::How::timed_out);
  EXPECT_EQ(lines, std::vector<std::string>{"before"});
}

TEST(Child, PassesArgumentsWithoutAShell) {
  auto child = Child::spawn({"echo", "$HOME; true"});
  ASSERT_TRUE(child);
  std::string said;
  EXPECT_TRUE(child->collect(deadline_in(Seconds(30)), [&](std::string_view line) { said = line; }).succeeded());
  EXPECT_EQ(said, "$HOME; true");
}

}  // namespace
}  // namespace gpuward
