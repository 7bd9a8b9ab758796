#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "codec/receipt_codec.h"
#include "store/outbox.h"

namespace gpuward::uplink {

// Decides which of a hub's orders are carried out: one at a time, and each at most once. It keeps its notes in the
// outbox, where it also puts the results.
class OrderBook {
 public:
  // An order that was under way, and that the agent no longer has `in_hand`, is answered as cut short.
  OrderBook(Outbox& outbox, std::string node, Number in_hand, std::int64_t now);

  // Answers those that it refuses. The one that it gives is noted first, so no crash can repeat it.
  std::optional<fleet::Order> consider(std::span<const fleet::HeardOrder> orders, std::span<const OrderKind> allowed,
                                       std::int64_t now);
  void conclude(const fleet::OrderResult& result);  // ignored unless it is of the one under way

 private:
  [[nodiscard]] Number under_way() const;

  Outbox& outbox_;
  std::string node_;
};

}  // namespace gpuward::uplink
