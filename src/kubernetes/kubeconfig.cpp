#include "kubernetes/kubeconfig.h"

#include <filesystem>

#include "base/text.h"
#include "formats/base64.h"
#include "formats/json_access.h"
#include "formats/yaml.h"
#include "sources/text_decoding.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::text;
using Tree = nlohmann::ordered_json;

struct Document {
  std::string path;
  Tree tree;
};

// A context, a cluster or a user.
struct Entry {
  const Tree* body = nullptr;
  std::string file;
  std::string title;

  [[nodiscard]] std::string operator[](std::string_view key) const { return text(at(*body, key)); }
  [[nodiscard]] std::string resolved(const std::string& path) const {
    return std::filesystem::path(file).parent_path() / path;
  }
  [[nodiscard]] tl::unexpected<Error> refuse(std::string_view why) const {
    return fail("{}: {}: {}", file, title, why);
  }
};

Result<Entry> find_entry(const std::vector<Document>& documents, const std::string& kind, const std::string& name) {
  std::vector<std::string> names;
  for (const Document& document : documents) {
    for (const Tree& item : at(document.tree, kind + 's')) {
      names.push_back(text(at(item, "name")));
      if (names.back() == name)
        return Entry{&at(item, kind), document.path, printable(fmt::format("{} {}", kind, name))};
    }
  }
  const std::string others = names.empty() ? "" : "; it has " + printable(join(names, ", "));
  if (name.empty()) return fail("{}: no {} is chosen{}", documents.front().path, kind, others);
  return fail("{}: there is no {} '{}'{}", documents.front().path, kind, printable(name), others);
}

// From "KEY-data", else from the file that "KEY" names.
Result<void> read_pem(const Entry& entry, const std::string& key, std::string& pem) {
  if (const std::string data = entry[key + "-data"]; !data.empty()) {
    const auto decoded = decode_base64(data);
    if (!decoded || !contains(*decoded, "-----BEGIN"))
      return entry.refuse(key + "-data is no PEM text in base64; kubectl config view hides it without --raw");
    pem = *decoded;
  } else if (!entry[key].empty()) {
    const auto read = read_text_file(entry.resolved(entry[key]));
    if (!read) return entry.refuse(read.error().message);
    pem = *read;
  }
  return {};
}

Result<void> read_cluster(const Entry& cluster, Credentials& credentials) {
  const std::string address = cluster["server"];
  const auto server = parse_url(contains(address, "://") ? address : "https://" + address);
  if (!server) return cluster.refuse("server: " + server.error().message);
  credentials.server = *server;
  credentials.server_name = cluster["tls-server-name"];
  credentials.verifies = at(*cluster.body, "insecure-skip-tls-verify") != true;
  if (const std::string url = cluster["proxy-url"]; !url.empty()) {
    const auto proxy = parse_url(url);
    if (!proxy || proxy->tls) return cluster.refuse("proxy-url must be http://HOST:PORT");
    credentials.proxy = *proxy;
  }
  return read_pem(cluster, "certificate-authority", credentials.authority);
}

Result<ExecPlugin> read_plugin(const Entry& user, const Entry& cluster) {
  const Entry exec{&at(*user.body, "exec"), user.file, user.title};
  const std::string command = exec["command"];
  if (command.empty()) return user.refuse("exec has no command");
  ExecPlugin plugin{.arguments = {contains(command, "/") ? user.resolved(command) : command},
                    .install_hint = exec["installHint"]};
  const auto word = [](const Tree& value) { return value.is_string() ? text(value) : json_access::dump(value); };
  for (const Tree& argument : at(*exec.body, "args")) plugin.arguments.push_back(word(argument));
  for (const Tree& variable : at(*exec.body, "env"))
    plugin.environment.emplace_back(text(at(variable, "name")), word(at(variable, "value")));

  Tree request{{"apiVersion", exec["apiVersion"]}, {"kind", "ExecCredential"}, {"spec", {{"interactive", false}}}};
  if (at(*exec.body, "provideClusterInfo") == true) {
    Tree& info = request["spec"]["cluster"] = *cluster.body;
    for (const Tree& extension : at(*cluster.body, "extensions")) {
      if (at(extension, "name") == "client.authentication.k8s.io/exec") info["config"] = at(extension, "extension");
    }
    info.erase("extensions");
  }
  plugin.environment.emplace_back("KUBERNETES_EXEC_INFO", json_access::dump(request));
  return plugin;
}

Result<void> read_user(const Entry& user, const Entry& cluster, Credentials& credentials) {
  Proof& proof = credentials.proof;
  if (!user["as"].empty()) credentials.impersonation.emplace_back("Impersonate-User", user["as"]);
  for (const Tree& group : at(*user.body, "as-groups"))
    credentials.impersonation.emplace_back("Impersonate-Group", text(group));
  proof.token = trim(user["token"]);
  if (!user["tokenFile"].empty()) credentials.token_file = user.resolved(user["tokenFile"]);
  if (const Tree& provider = at(*user.body, "auth-provider"); !provider.is_null() && proof.token.empty()) {
    proof.token = text(at(provider, "config", "id-token"));
    if (proof.token.empty()) return user.refuse("auth-provider is not supported; use an exec plugin");
  }
  if (!at(*user.body, "exec").is_null() && proof.token.empty()) {
    auto plugin = read_plugin(user, cluster);
    if (!plugin) return fail(plugin.error());
    credentials.plugin = std::move(*plugin);
  }
  return read_pem(user, "client-certificate", proof.certificate).and_then([&] {
    return read_pem(user, "client-key", proof.key);
  });
}

}  // namespace

Result<Credentials> read_kubeconfig(std::span<const KubeconfigFile> files, const std::optional<std::string>& context) {
  std::vector<Document> documents;
  std::string name = context.value_or("");
  for (const KubeconfigFile& file : files) {
    auto trees = parse_yaml(file.text);
    if (!trees) return fail("{}: {}", file.path, trees.error().message);
    if (!trees->empty() && !trees->front().is_object()) return fail("{}: it is no kubeconfig", file.path);
    documents.push_back({file.path, trees->empty() ? Tree() : std::move(trees->front())});
    if (name.empty()) name = text(at(documents.back().tree, "current-context"));
  }
  if (documents.empty()) return fail("there is no kubeconfig");

  const auto chosen = find_entry(documents, "context", name);
  if (!chosen) return fail(chosen.error());
  Credentials credentials{.origin = fmt::format("{} of {}", chosen->title, chosen->file)};
  if (!(*chosen)["namespace"].empty()) credentials.name_space = (*chosen)["namespace"];
  const auto cluster = find_entry(documents, "cluster", (*chosen)["cluster"]);
  if (!cluster) return fail(cluster.error());
  if (const auto read = read_cluster(*cluster, credentials); !read) return fail(read.error());
  // As with kubectl, no secret is sent in the clear.
  if ((*chosen)["user"].empty() || !credentials.server.tls) return credentials;
  return find_entry(documents, "user", (*chosen)["user"])
      .and_then([&](const Entry& user) { return read_user(user, *cluster, credentials); })
      .map([&] { return std::move(credentials); });
}

}  // namespace gpuward::k8s
