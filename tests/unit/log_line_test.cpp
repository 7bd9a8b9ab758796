#include "formats/log_line.h"

#include <gtest/gtest.h>

#include "formats/xid_line.h"

namespace gpuward {
namespace {

struct Form {
  const char* prefix;
  const char* host;
  Decimal uptime;
  Decimal wall;
};

TEST(LogLine, FindsTheMessageBehindEveryPrefix) {
  constexpr double kNoon = 1772366400;  // 2026-03-01 12:00:00
  const std::vector<Form> forms{
      {"4,812,5140900,-;", "", 5.1409, {}},
      {"4,812,5140900,-,caller=T12;", "", 5.1409, {}},
      {"[    5.140900] ", "", 5.1409, {}},
      {"<4>[    5.140900][ T1234] ", "", 5.1409, {}},
      {"[    5.140900 <    0.000120>] ", "", 5.1409, {}},
      {"[Sun Mar  1 12:00:00 2026] ", "", {}, kNoon},
      {"[So Mär  1 12:00:00 2026] ", "", {}, {}},
      {"[  +0.000120] ", "", {}, {}},
      {"kern  :warn  : 2026-03-01T13:00:00,000000+01:00 ", "", {}, kNoon},
      {"2026-03-01T04:00:00-0800 gpu07 kernel: ", "gpu07", {}, kNoon},
      {"Sun 2026-03-01 12:00:00 CET gpu07 kernel: ", "gpu07", {}, kNoon},
      {"1772366400.000000 gpu07 kernel: ", "gpu07", {}, kNoon},
      {"<4>1 2026-03-01T12:00:00Z gpu07 kernel - - - ", "gpu07", {}, kNoon},
      {"[    5.140900] gpu07 kernel: ", "gpu07", 5.1409, {}},
      {"Jan  1 00:00:01 gpu07 kernel: [    5.140900] ", "gpu07", 5.1409, 946684801},
      {" 1月 01 00:00:01 gpu07 kernel: ", "gpu07", {}, 946684801},
      {"gpu07: [    5.140900] ", "gpu07", 5.1409, {}},
      {"/var/log/kern.log:41:Jan  1 00:00:01 gpu07 kernel: ", "gpu07", {}, 946684801},
      {"gpu07: ", "gpu07", {}, {}},
  };
  for (const Form& form : forms) {
    SCOPED_TRACE(form.prefix);
    const std::string text = std::string(form.prefix) + "NVRM: hello";
    const LogLine line = parse_log_line(text);
    EXPECT_EQ(line.message, "NVRM: hello");
    EXPECT_EQ(line.host, form.host);
    EXPECT_NEAR(line.uptime.value_or(-1), form.uptime.value_or(-1), 1e-6);
    EXPECT_EQ(line.wall ? Decimal(line.wall->seconds) : std::nullopt, form.wall);
  }
}

TEST(LogLine, TakesNoKernelWordsForAHost) {
  for (const char* text :
       {"[ 1.5] pci 0000:3b:00.0: enabled", "[ 1.5] EXT4-fs (sda): mounted", "[ 1.5] nvidia module: loaded"}) {
    EXPECT_EQ(parse_log_line(text).host, "") << text;
  }
}

TEST(LogLine, CountsRepeatsThatRsyslogFolded) {
  const LogLine line =
      parse_log_line("Jan  1 00:00:01 gpu07 kernel: message repeated 41 times: [ [ 9.000001] NVRM: hello]");
  EXPECT_EQ(line.repeats, 41U);
  EXPECT_EQ(line.message, "NVRM: hello");
}

TEST(JournalEntry, ReadsAMessageGivenAsBytes) {
  JournalStorage storage;
  const auto line =
      parse_journal_entry(R"({"_TRANSPORT":"kernel","MESSAGE":[78,86,82,77],"_HOSTNAME":"gpu07"})", storage);
  EXPECT_EQ(line.value_or(LogLine{}).message, "NVRM");
}

TEST(XidLine, ReadsTheProcessOfEveryDriverGeneration) {
  const auto process = [](std::string_view text) {
    const Occurrence line = parse_xid(text).value_or(Occurrence{});
    return std::tuple(line.signature.code, line.pid.value_or(0), std::string(line.program));
  };
  EXPECT_EQ(process("Xid (0000:03:00): 14, Channel 00000001"), std::tuple(14, 0, ""));
  EXPECT_EQ(process("Xid (PCI:0000:01:00): 94, pid=7062, Contained"), std::tuple(94, 7062, ""));
  EXPECT_EQ(process("Xid (PCI:0000:01:00 GPU-I:05 GPU-CI:00): 31, pid=8, name=ray::Worker x, Ch 8"),
            std::tuple(31, 8, "ray::Worker x"));
  EXPECT_EQ(process("Xid (PCI:0000:01:00): 79, pid='<unknown>', name=<unknown>, GPU has fallen"),
            std::tuple(79, 0, ""));
}

TEST(XidLine, AProcessCannotNameItselfIntoAReset) {
  for (const char* name : {"RST: Yes", "a, RST: Yes"}) {
    const std::string text = std::string("Xid (PCI:0000:01:00): 94, pid=7, name=") + name + ", Ch 00000008";
    const auto line = parse_xid(text);
    EXPECT_TRUE(line && !line->signature.asks_for_reset) << name;
  }
}

}  // namespace
}  // namespace gpuward
