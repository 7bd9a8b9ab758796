#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <unordered_map>

#include "formats/contents.h"
#include "formats/scrape_fields.h"

namespace gpuward {

// Reads one file of dcgm-exporter's scrapes: of any number of nodes and times, in any order that keeps a scrape whole.
class ScrapeReader {
 public:
  static constexpr std::size_t kMostOpenLooks = 2'000'000;  // one for each GPU, and for each of its timestamps

  // The GPU's node is empty if the scrape does not name it.
  using OnLook = std::function<void(const PeerGpu& gpu, const Text& job, const PeerSample& sample)>;

  // Problems go to `contents`.
  ScrapeReader(Contents& contents, OnLook on_look) : contents_(contents), on_look_(std::move(on_look)) {}

  // False for a line that is no part of a scrape.
  bool take(const Line& line);
  void finish();

  [[nodiscard]] bool has_begun() const { return has_begun_; }
  [[nodiscard]] bool is_full() const { return open_looks_ > kMostOpenLooks; }

 private:
  struct Look {
    ScrapeValues values;
    std::set<std::string> jobs;
  };

  struct Series {
    PeerGpu gpu;
    std::map<double, Look> dated;
    Look open;  // with no timestamps, until a name comes again
    std::vector<const ScrapeName*> names;
    std::set<std::size_t> label_sets;  // hashed, of the last of `names`
    ScrapeValues previous;
  };

  void read(const MetricLine& metric, const ScrapeName& name, std::string_view host, std::size_t line);
  Look& dated_look(Series& series, double at);
  Look& open_look(Series& series, const MetricLine& metric, const ScrapeName& name);
  Decimal value_of(const MetricLine& metric, const ScrapeName& name);
  void deliver(Series& series, const Look& look, Decimal at);

  Contents& contents_;
  OnLook on_look_;
  std::vector<Series> series_;
  std::unordered_map<std::string, std::size_t> places_;
  std::size_t open_looks_ = 0;
  bool has_begun_ = false;
  bool has_true_ratios_ = false;
};

}  // namespace gpuward
