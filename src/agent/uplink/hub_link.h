#pragma once

#include <optional>
#include <string>

#include "agent/uplink/credential.h"
#include "codec/receipt_codec.h"
#include "config/hub_config.h"
#include "model/uplink.h"
#include "net/http_connection.h"

namespace gpuward::uplink {

struct Reply {
  enum class Kind { taken, refused, too_soon, failed };  // refused for what is in it

  Kind kind = Kind::failed;
  std::string why;  // holds no secret
  std::optional<Seconds> retry_after;
  fleet::HeardReceipt receipt;
};

// The connection to one hub, which is kept open for as long as it works.
class HubLink {
 public:
  HubLink(const UplinkConfig& config, const std::string& url, std::string state_dir);

  // Gives the report its serial, and joins first if the hub does not know this node. Blocks for a bounded time.
  Reply send(fleet::Report& report);

  [[nodiscard]] const std::string& name() const { return name_; }

 private:
  Reply deliver(fleet::Report& report);
  Reply join(const std::string& node);
  Result<HttpAnswer> post(std::string_view route, const std::string& bearer, std::string body);
  [[nodiscard]] Reply refusal_in(const HttpAnswer& answer, std::string_view bearer) const;

  const UplinkConfig& config_;
  Url url_;
  std::string name_;
  std::string state_dir_;
  std::optional<HttpConnection> connection_;
  Credential credential_;
  std::int64_t serial_ = 0;
};

}  // namespace gpuward::uplink
