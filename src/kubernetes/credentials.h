#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/address.h"
#include "base/result.h"
#include "base/time.h"

namespace gpuward::k8s {

// Which cluster is meant. With no kubeconfig: $KUBECONFIG, else ~/.kube/config, else the pod's service account.
struct Access {
  std::optional<std::string> kubeconfig;
  std::optional<std::string> context;
  Seconds timeout{15};  // of each request
};

struct ExecPlugin {
  std::vector<std::string> arguments;
  std::vector<std::pair<std::string, std::string>> environment;
  std::string install_hint;
};

// Who we are. Certificates and keys are PEM.
struct Proof {
  std::string token;
  std::string certificate;
  std::string key;
  std::optional<double> expires_at;  // seconds since 1970
};

struct Credentials {
  std::string origin;  // such as "context prod of /root/.kube/config"
  Url server;
  std::string server_name;  // in its certificate, if not the host
  std::string authority;    // PEM; empty for the system's
  bool verifies = true;
  std::optional<Url> proxy;
  std::string name_space = "default";
  std::vector<std::pair<std::string, std::string>> impersonation;  // as headers

  Proof proof;
  std::string token_file;  // read afresh, since the kubelet rotates it
  std::optional<ExecPlugin> plugin;
};

Result<Credentials> find_credentials(const Access& access);
bool is_in_a_pod();
bool has_a_kubeconfig();

// What to present now. This reads the token's file, or runs the plugin.
Result<Proof> current_proof(const Credentials& credentials);

}  // namespace gpuward::k8s
