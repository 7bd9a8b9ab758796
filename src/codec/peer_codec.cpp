#include "codec/peer_codec.h"

#include "codec/json_fields.h"
#include "codec/peer_fields.h"

namespace gpuward {

std::string encode_peers(const std::vector<PeerGpu>& gpus) {
  return json_fields::one_line(json_fields::encode(gpus));
}

Result<std::vector<PeerGpu>> decode_peers(std::string_view text) {
  return json_fields::decode_text<std::vector<PeerGpu>>(text, "the list of samples");
}

}  // namespace gpuward
