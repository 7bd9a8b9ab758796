#include "kubernetes/credentials.h"

#include <sstream>

#include "base/child.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "kubernetes/kubeconfig.h"
#include "kubernetes/stamps.h"
#include "sources/text_decoding.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

std::string of_service_account(std::string_view file) {
  return fmt::format("/var/run/secrets/kubernetes.io/serviceaccount/{}", file);
}

Result<Credentials> read_service_account() {
  const std::string host = environment_variable("KUBERNETES_SERVICE_HOST").value_or("");
  const auto server = parse_url(fmt::format("https://{}:{}", contains(host, ":") ? '[' + host + ']' : host,
                                            environment_variable("KUBERNETES_SERVICE_PORT").value_or("443")));
  if (!server) return fail("KUBERNETES_SERVICE_HOST and _PORT: {}", server.error().message);
  return read_text_file(of_service_account("ca.crt")).map([&](std::string authority) {
    return Credentials{.origin = "the pod's service account",
                       .server = *server,
                       .authority = std::move(authority),
                       .name_space = read_attribute(of_service_account("namespace")).value_or("default"),
                       .token_file = of_service_account("token")};
  });
}

std::vector<std::string> usual_kubeconfigs() {
  const std::string listed =
      environment_variable("KUBECONFIG").value_or(environment_variable("HOME").value_or("") + "/.kube/config");
  std::vector<std::string> paths;
  for (const std::string_view path : split(listed, ':')) {
    if (path_exists(std::string(path))) paths.emplace_back(path);
  }
  return paths;
}

// Its standard error is mixed in, so that a failure can be quoted.
std::optional<Proof> find_proof(const std::vector<std::string>& lines) {
  for (auto line = lines.begin(); line != lines.end(); ++line) {
    if (!line->starts_with('{')) continue;
    Json answer;
    try {
      std::istringstream(join({line, lines.end()}, "\n")) >> answer;
    } catch (const Json::exception&) {
      continue;
    }
    const Json& status = at(answer, "status");
    Proof proof{text(at(status, "token")), text(at(status, "clientCertificateData")), text(at(status, "clientKeyData")),
                parse_stamp(text(at(status, "expirationTimestamp")))};
    if (!proof.token.empty() || !proof.certificate.empty()) return proof;
  }
  return std::nullopt;
}

Result<Proof> run_plugin(const ExecPlugin& plugin) {
  constexpr Seconds kTimeout{60};
  constexpr std::size_t kMostLines = 200;
  auto child = Child::spawn(plugin.arguments, {}, {.environment = plugin.environment, .with_errors = true});
  if (!child) return fail(child.error());
  std::vector<std::string> lines;
  const ChildEnd end = child->collect(deadline_in(kTimeout), [&](std::string_view line) {
    if (lines.size() < kMostLines && !trim(line).empty()) lines.emplace_back(line);
  });
  const std::string name = "the credential plugin " + printable(plugin.arguments.front());
  if (end.succeeded()) {
    if (auto proof = find_proof(lines)) return std::move(*proof);
    return fail("{} gave no token or certificate", name);
  }
  const bool may_be_secret = std::ranges::any_of(lines, [](auto& line) { return contains(line, "\"status\""); });
  const std::string said = lines.empty() || may_be_secret ? plugin.install_hint : lines.back().substr(0, 300);
  return fail("{} {}{}{}", name, end.describe(), said.empty() ? "" : ": ", printable(trim(said)));
}

}  // namespace

bool is_in_a_pod() {
  return environment_variable("KUBERNETES_SERVICE_HOST") && path_exists(of_service_account("token"));
}

bool has_a_kubeconfig() {
  return !usual_kubeconfigs().empty();
}

Result<Credentials> find_credentials(const Access& access) {
  const std::vector<std::string> paths = access.kubeconfig ? std::vector{*access.kubeconfig} : usual_kubeconfigs();
  if (paths.empty()) {
    if (const auto listed = environment_variable("KUBECONFIG"))
      return fail("KUBECONFIG names no file that exists: {}", printable(*listed));
    if (is_in_a_pod() && !access.context) return read_service_account();
    return fail("there is no ~/.kube/config, and this is no pod; give --kubeconfig, or set KUBECONFIG");
  }
  std::vector<KubeconfigFile> files;
  for (const std::string& path : paths) {
    auto content = read_text_file(path);
    if (!content) return fail(content.error());
    files.push_back({path, std::move(*content)});
  }
  return read_kubeconfig(files, access.context);
}

Result<Proof> current_proof(const Credentials& credentials) {
  if (credentials.token_file.empty()) return credentials.plugin ? run_plugin(*credentials.plugin) : credentials.proof;
  constexpr double kRereadSeconds = 60;
  return read_text_file(credentials.token_file).map([&](const std::string& token) {
    Proof proof = credentials.proof;
    proof.token = trim(token);
    proof.expires_at = precise_time_now() + kRereadSeconds;
    return proof;
  });
}

}  // namespace gpuward::k8s
