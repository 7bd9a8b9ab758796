#include "codec/peer_codec.h"

#include "codec/json_fields.h"
#include "codec/json_writer.h"
#include "codec/peer_fields.h"

namespace gpuward {

std::string encode_peers(const std::vector<PeerGpu>& gpus) {
  return json_writer::write(gpus);
}

Result<std::vector<PeerGpu>> decode_peers(std::string_view text) {
  return json_fields::decode_text<std::vector<PeerGpu>>(text, "the list of samples");
}

}  // namespace gpuward
