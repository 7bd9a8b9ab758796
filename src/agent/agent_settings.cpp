#include "agent/agent_settings.h"

#include <re2/re2.h>

#include "base/text.h"
#include "formats/counters_file.h"
#include "sources/text_decoding.h"

namespace gpuward {
namespace {

std::vector<std::string> host_labels(HostLabel choice) {
  if (choice == HostLabel::both) return {"Hostname", "hostname"};
  return choice == HostLabel::none ? std::vector<std::string>{} : std::vector{std::string(name_of(choice))};
}

Result<std::vector<MetricChoice>> read_counters(const Text& file) {
  if (!file) return {};
  return read_text_file(*file).and_then([&](const std::string& text) { return parse_counters_file(text, *file); });
}

}  // namespace

Result<std::string> read_token_file(const std::string& path) {
  const auto text = read_text_file(path);
  if (!text) return fail(text.error());
  if (split_words(*text).size() != 1) return fail("{}: it must hold one word, the token", path);
  return std::string(trim(*text));
}

Result<AgentSettings> prepare_settings(Config config) {
  const AgentConfig agent = config.agent;
  const auto choices = read_counters(agent.counters_file);
  if (!choices) return fail(choices.error());
  for (const std::string& text : config.jobs.pod_labels) {
    if (const RE2 pattern(text, RE2::Quiet); !pattern.ok())
      return fail("the pattern for pod labels: {}", pattern.error());
  }
  AgentSettings settings{std::move(config), DcgmMetrics(*choices, host_labels(agent.host_label))};
  if (agent.token_file) {
    auto token = read_token_file(*agent.token_file);
    if (!token) return fail(token.error());
    settings.token = std::move(*token);
  }
  if (agent.tls_certificate && agent.tls_key) {
    auto identity = load_tls_identity(*agent.tls_certificate, *agent.tls_key);
    if (!identity) return fail(identity.error());
    settings.tls = std::move(*identity);
  }
  return settings;
}

}  // namespace gpuward
