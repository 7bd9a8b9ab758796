#include "codec/snapshot_codec.h"

#include "codec/json_fields.h"
#include "codec/json_writer.h"

namespace gpuward {

using json_fields::Json;

std::string encode_snapshot(const Snapshot& snapshot) {
  Json json = {{kSnapshotKey, kSnapshotVersion}};
  json.update(Json::parse(json_writer::write(snapshot)));
  return json.dump(1, ' ', true, Json::error_handler_t::replace);
}

Result<Snapshot> decode_snapshot(std::string_view text) {
  const auto json = json_fields::parse_within_limits(text, "the snapshot");
  if (!json) return fail(json.error());
  const auto version = json->find(kSnapshotKey);
  if (version == json->end() || !version->is_number_integer()) return fail("the snapshot has no format version");
  if (*version != kSnapshotVersion) {
    return fail("the snapshot has format version {}, and this gpuward reads {}: upgrade it", version->dump(),
                kSnapshotVersion);
  }

  Snapshot snapshot;
  if (const auto at = json_fields::decode(*json, snapshot)) return fail("the snapshot has a bad value at {}", *at);
  if (snapshot.gpus.size() > kMostGpus) return fail("the snapshot lists more than {} GPUs", kMostGpus);
  for (Gpu& gpu : snapshot.gpus) gpu.uuid = parse_uuid(gpu.uuid.value_or(""));
  return snapshot;
}

}  // namespace gpuward
