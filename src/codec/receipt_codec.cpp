#include "codec/receipt_codec.h"

#include "codec/fleet_decoding.h"

namespace gpuward::fleet {

void for_each_field(Of<HeardOrder> /*unused*/, auto&& visit) {
  visit("id", &HeardOrder::id);
  visit("node", &HeardOrder::node);
  visit("kind", &HeardOrder::kind);
  visit("level", &HeardOrder::level);
  visit("reason", &HeardOrder::reason);
  visit("by", &HeardOrder::by);
  visit("given_at", &HeardOrder::given_at);
}

void for_each_field(Of<HeardReceipt> /*unused*/, auto&& visit) {
  visit("serial", &HeardReceipt::serial);
  visit("wants_profile", &HeardReceipt::wants_profile);
  visit("orders", &HeardReceipt::orders);
}

template Result<HeardReceipt> decode(std::string_view);

}  // namespace gpuward::fleet
