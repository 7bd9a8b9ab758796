#include "sources/peer_files.h"

#include <algorithm>
#include <unordered_set>

#include "base/lists.h"
#include "base/text.h"
#include "formats/file_reader.h"
#include "formats/scrape_reader.h"
#include "sources/node_names.h"
#include "sources/peer_collector.h"
#include "sources/saved_files.h"
#include "sources/text_decoding.h"

namespace gpuward {
namespace {

// Hashes of the files read so far, each up to a point at which it gave a look.
using Fingerprints = std::unordered_set<std::size_t>;

std::size_t hash_onto(std::size_t hash, std::string_view text) {
  constexpr std::size_t kPrime = 0x100000001b3;
  return hash * kPrime + std::hash<std::string_view>()(text);
}

// One file. The lines of a scrape go to its reader, and all others to that of `check`.
class PeerFile {
 public:
  PeerFile(const std::string& name, PeerCollector& collector, Fingerprints& earlier)
      : collector_(collector),
        earlier_(earlier),
        node_key_(node_key_of(name)),
        own_{.file = name},
        scrapes_(own_,
                 [this](const PeerGpu& gpu, const Text& job, const PeerSample& sample) { add(gpu, job, sample); }),
        others_(name, [this](const Snapshot& node, const Gpu& gpu) {
          PeerGpu peer = peer_of(gpu);
          peer.node = node.host.value_or("");
          if (peer.index || peer.uuid || peer.pci) add(peer, std::nullopt, sample_of(gpu, node.taken_at));
        }) {}

  // False once the rest is not worth reading.
  bool feed(std::string_view lines) {
    hash_ = hash_onto(hash_, lines);
    has_text_ = has_text_ || !trim(lines).empty();
    if (!scrapes_.has_begun() && !contains(lines, "DCGM_") && !contains(lines, "dcgm_") &&
        !contains(lines, "# TYPE ")) {
      line_number_ += std::ranges::count(lines, '\n');
      others_.feed(lines);
      return !refusal_ && !others_.has_given_up();
    }
    while (!lines.empty() && !refusal_ && !scrapes_.is_full()) {
      const std::string_view before = lines;
      const bool is_taken = scrapes_.take({take_line(lines), ++line_number_});
      if (is_taken) {
        others_.pass_over_line();
      } else {
        others_.feed(before.substr(0, before.size() - lines.size()));
      }
    }
    return !refusal_ && !scrapes_.is_full() && !others_.has_given_up();
  }

  std::vector<Unchecked> finish() {
    const bool gave_up = others_.has_given_up();
    scrapes_.finish();
    Contents contents = others_.finish();
    earlier_.merge(fingerprints_);
    if (contents.parts.size() == 1 && contents.parts[0].host)
      collector_.name_node_of(own_.file, *contents.parts[0].host);
    // What `check` says of a file as a whole is about what `check` looks for.
    std::erase_if(contents.problems, [&](const Unchecked& problem) { return problem.what == own_.file; });
    append(own_.problems, std::move(contents.problems));
    if (refusal_) own_.problems.push_back({own_.file, *refusal_});
    if (gave_up && has_looks_)
      own_.add_problem(line_number_, "over 1 MiB of it is no part of a scrape; the rest was not read");
    // A log beside the readings, as in a bundle, is no mistake.
    if (own_.problems.empty() && !has_looks_ && contents.parts.empty())
      own_.problems.push_back({own_.file, why_empty()});
    return std::move(own_.problems);
  }

 private:
  void add(const PeerGpu& gpu, const Text& job, const PeerSample& sample) {
    if (refusal_ || !sample.has_readings()) return;
    has_looks_ = true;
    // A copy of a file must not make a difference seem to last. Where nothing names the GPU, it must be of one node.
    const std::size_t fingerprint = gpu.uuid || !gpu.node.empty() ? hash_ : hash_onto(hash_, node_key_);
    if (earlier_.contains(fingerprint)) return;
    fingerprints_.insert(fingerprint);
    if (const auto added = collector_.add(own_.file, gpu, job, sample); !added) refusal_ = added.error().message;
  }

  [[nodiscard]] const char* why_empty() const {
    if (scrapes_.has_begun())
      return "it holds metrics, but none of dcgm-exporter's for a GPU's load, clocks, power or heat";
    return has_text_ ? "not recognised as a dcgm-exporter scrape or nvidia-smi output" : "the file is empty";
  }

  PeerCollector& collector_;
  Fingerprints& earlier_;
  Fingerprints fingerprints_;
  std::string node_key_;
  std::size_t hash_ = 0;  // of the text so far
  Contents own_;
  ScrapeReader scrapes_;
  FileReader others_;
  Text refusal_;
  std::size_t line_number_ = 0;
  bool has_text_ = false;
  bool has_looks_ = false;
};

PeerInput collect(const std::function<void(SavedInput&)>& walk) {
  PeerCollector collector;
  Fingerprints fingerprints;
  SavedInput input;
  input.read_instead = [&](PeekSource& source, const std::string& name) {
    if (collector.is_full()) return;
    PeerFile file(name, collector, fingerprints);
    const auto outcome = read_text(source, [&](std::string_view lines) { return file.feed(lines); });
    std::vector<Unchecked> problems = file.finish();
    // Whatever else looks wrong with the text follows from the failure to read it.
    if (!outcome) problems = {{name, outcome.error().message}};
    append(input.unreadable, std::move(problems));
  };
  walk(input);
  if (collector.is_full()) return {.unreadable = std::move(input.unreadable)};
  return {std::move(collector).finish(), std::move(input.unreadable)};
}

}  // namespace

PeerInput read_peer_files(std::span<const std::string> paths) {
  return collect([&](SavedInput& input) {
    for (const std::string& path : paths) read_path(path, input);
  });
}

PeerInput read_peer_stream(ByteSource& source, const std::string& name) {
  return collect([&](SavedInput& input) { read_stream(source, name, input); });
}

}  // namespace gpuward
