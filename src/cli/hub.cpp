#include <unistd.h>

#include <cerrno>
#include <memory>

#include "base/address.h"
#include "base/environment.h"
#include "base/text.h"
#include "cli/console.h"
#include "cli/hub_commands.h"
#include "cli/settings.h"
#include "hub/service.h"
#include "sources/processes.h"
#include "views/hub_admin_views.h"

namespace gpuward {
namespace {

int serve(const std::string& listen, const CommonOptions& common) {
  const auto config = load_config(common);
  if (!config) return usage_error(config.error().message);
  fleet::HubSettings settings{config->hub, state_dir_of(common, *config)};
  if (!listen.empty()) {
    if (const auto address = parse_host_port(listen); !address)
      return usage_error("--listen: " + address.error().message);
    settings.config.listen = listen;
  }
  const auto ran = fleet::run_hub(settings);
  return ran ? 0 : print_failure(ran.error());
}

int show_audit(const std::string& limit_option, const CommonOptions& common) {
  constexpr std::int64_t kPage = 200;
  const Number limit = limit_option == "all" ? INT64_MAX : parse_integer(limit_option);
  if (!limit || *limit < 1) return usage_error("--limit must be a number from 1, or all");
  return with_hub_store(common, [&](fleet::HubStore& store) {
    std::vector<fleet::AuditEntry> entries;
    while (std::ssize(entries) < *limit) {
      const auto page =
          store.audit(std::min(kPage, *limit - std::ssize(entries)), entries.empty() ? Number() : entries.back().id);
      if (!page) return print_failure(page.error());
      if (page->empty()) break;
      entries.insert(entries.end(), page->begin(), page->end());
    }
    return print_result(
        common.json ? fleet::render_audit_json(entries) : fleet::render_audit_text(entries, stdout_style()), 0);
  });
}

Command audit_command() {
  const auto limit = std::make_shared<std::string>("100");
  return {.name = "audit",
          .summary = "Show who has changed what, newest first",
          .options = {{"--limit", limit.get(), "Show this many, or all (default 100)", "N"}},
          .run = [limit](const CommonOptions& common) { return show_audit(*limit, common); }};
}

}  // namespace

Result<fleet::DatabaseAddress> hub_database_of(const CommonOptions& common) {
  return load_config(common).map([&](const Config& config) {
    return fleet::DatabaseAddress{state_dir_of(common, config), config.hub.database};
  });
}

bool is_yet_to_be_made(const fleet::DatabaseAddress& address) {
  return !address.url && ::access((address.state_dir + "/hub.db").c_str(), F_OK) != 0 && errno == ENOENT;
}

int with_hub_store(const CommonOptions& common, const std::function<int(fleet::HubStore&)>& work) {
  const auto address = hub_database_of(common);
  if (!address) return usage_error(address.error().message);
  if (is_yet_to_be_made(*address)) {
    return print_failure(
        {fmt::format("there is no hub.db in {}; give the hub's own --config and --state-dir", address->state_dir)});
  }
  fleet::HubStore store(*address);
  return work(store);
}

fleet::AuditEntry audit_entry(std::string what, std::string subject, std::string detail) {
  const Text sudoer = environment_variable("SUDO_USER");
  return {.at = unix_time_now(),
          .who = (sudoer ? sudoer : name_of_user(::getuid())).value_or(""),
          .what = std::move(what),
          .subject = std::move(subject),
          .detail = std::move(detail)};
}

Command hub_command() {
  const auto listen = std::make_shared<std::string>();
  return {
      .name = "hub",
      .summary = "Gather the whole fleet's health and jobs, and serve its web page",
      .examples = R"(  gpuward hub token add nodes --role join > join.token
  gpuward hub token add ada --role operator
  gpuward hub --listen :9410

Its subcommands work on the database itself, so they need the hub's --config and --state-dir.)",
      .options = {{"--listen", listen.get(), "Listen here, and not where [hub] listen says", "HOST:PORT"}},
      .run = [listen](const CommonOptions& common) { return serve(*listen, common); },
      .subcommands = {hub_token_command(), hub_node_command(), audit_command()},
  };
}

}  // namespace gpuward
