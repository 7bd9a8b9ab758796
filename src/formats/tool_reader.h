#pragma once

#include <map>
#include <memory>
#include <string>

#include "formats/document.h"
#include "formats/host_heading.h"
#include "formats/log_line.h"
#include "formats/nccl_reader.h"
#include "formats/tool_hosts.h"

namespace gpuward {

// Reads the output of dcgmi and nccl-tests. Lines are sorted by their prefixes, so several hosts' may be interleaved.
class ToolReader {
 public:
  explicit ToolReader(Contents& contents) : contents_(contents) {}

  // False for a line that is neither tool's.
  bool read(const Line& line);

  // For a line that another reader took, which may still be part of a heading.
  void pass(const Line& line);

  // Whether an output spoke recently enough that lines must not be skimmed.
  [[nodiscard]] bool expects_more(std::size_t line) const;

  // Ends all open outputs. One that went on after lines were skimmed could look whole without its failures.
  void close_all();

  void finish();

 private:
  // The lines of one sender, for as long as it has a report or a run open.
  struct Stream {
    Stream(const std::string& file, Sender from) : sender(std::move(from)), read{.file = file} {}

    Sender sender;
    Contents read;
    NcclReader nccl{read};
    std::unique_ptr<Document> dcgmi;
    std::string program;    // that began `dcgmi`
    std::size_t bytes = 0;  // given to `dcgmi`
    std::size_t last_line = 0;
    bool may_have_ended = false;
    bool is_busy = false;
    bool has_run = false;
  };
  using Streams = std::map<std::string, std::unique_ptr<Stream>>;

  bool read_journal_entry(const LogLine& entry, std::size_t number);
  bool read_message(const PrefixedLine& frame, std::string_view message, std::size_t number);
  bool read_split(const PrefixedLine& split, const Line& line);
  bool read_in(Streams::iterator at, const PrefixedLine& split, const Line& line);
  bool read_dcgmi(Stream& stream, const PrefixedLine& split, const Line& line);
  bool begin_stream(const PrefixedLine& split, const Line& line);
  Streams::iterator run_that_failed(const PrefixedLine& split);
  [[nodiscard]] Sender sender_of(const PrefixedLine& split) const;
  void close_dcgmi(Stream& stream);
  Streams::iterator settle(Streams::iterator at);
  Streams::iterator close(Streams::iterator at);

  Contents& contents_;
  ToolHosts hosts_{contents_};
  HostHeading heading_;
  Streams streams_;
  std::unique_ptr<Stream> spare_;  // tries lines of senders that have no stream
  JournalStorage journal_;
  std::string log_header_;  // of the line before, if that was a journal's
  std::size_t busy_ = 0;
  std::size_t runs_ = 0;
  std::size_t bytes_ = 0;
  std::size_t last_line_ = 0;
};

}  // namespace gpuward
