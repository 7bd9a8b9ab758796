#include "base/phrases.h"
#include "base/text.h"
#include "base/units.h"
#include "tenancy/blueprint.h"
#include "tenancy/syntax.h"
#include "views/lab_views.h"

namespace gpuward::lab {
namespace {

// Enough of a UUID to name the device in a command.
std::string short_uuid(const std::string& uuid) {
  return uuid.substr(0, uuid.find('-', 4));
}

template <class T>
std::string listed(const std::vector<T>& items, const auto& text_of_item) {
  std::vector<std::string> texts;
  for (const T& item : items) texts.push_back(text_of_item(item));
  return join(texts, ", ");
}

std::string printed(Table rows, const std::vector<Verdict>& verdicts, const Style& style) {
  for (auto& row : rows) std::ranges::transform(row, row.begin(), printable);
  return verdict_table(rows, verdicts, style);
}

std::string status_text(const std::vector<GpuRow>& gpus, const Style& style) {
  if (gpus.empty()) return "No GPUs.\n";
  Table rows{{"GPU", "Model", "Owner", "Containers", "Busy", "Memory", "Processes", "Health"}};
  std::vector<Verdict> verdicts;
  std::string findings;
  for (const GpuRow& gpu : gpus) {
    std::vector<std::string> containers = gpu.containers;
    if (gpu.other_containers > 0) containers.push_back(fmt::format("({})", gpu.other_containers));
    const auto mib = [](Number count) { return mib_text(static_cast<double>(count.value_or(0))); };
    rows.push_back({gpu.number.value_or(gpu.uuid), gpu.model.value_or(""), gpu.owner.value_or("-"),
                    containers.empty() ? "-" : some_of(containers, 3),
                    gpu.utilization_percent ? fmt::format("{}%", *gpu.utilization_percent) : "",
                    gpu.memory_used_mib && gpu.memory_total_mib
                        ? mib(gpu.memory_used_mib) + " of " + mib(gpu.memory_total_mib)
                        : "",
                    std::to_string(gpu.processes), std::string(name_of(gpu.health))});
    verdicts.push_back(gpu.health);
    if (gpu.finding) findings += printable(fmt::format("{}: {}", rows.back().front(), *gpu.finding)) + '\n';
  }
  return printed(std::move(rows), verdicts, style) + (findings.empty() ? "" : '\n' + findings);
}

std::string port_text(const PublishedPort& port) {
  const bool is_everywhere = port.host_ip.empty() || port.host_ip == "0.0.0.0";
  return fmt::format("{}{}->{}{}", is_everywhere ? "" : port.host_ip + ':', port.host_port.value_or(0), port.port,
                     port.protocol == "tcp" ? "" : '/' + port.protocol);
}

std::string containers_text(const std::vector<ContainerRow>& containers, const Style& style) {
  if (containers.empty()) return "No containers. A PI makes them with gpuward lab create.\n";
  Table rows{{"Name", "Group", "ID", "Image", "GPUs", "Ports", "Status"}};
  for (const ContainerRow& each : containers) {
    rows.push_back({each.name, each.group, each.id.substr(0, 12), each.image,
                    each.gpus.empty() ? "-" : listed(each.gpus, short_uuid), listed(each.ports, port_text),
                    each.status});
  }
  return printed(std::move(rows), {}, style);
}

std::string groups_text(const std::vector<Group>& groups, const Style& style) {
  std::string out;
  for (const Group& group : groups) {
    out += (out.empty() ? "" : "\n") + style.bold(printable(group.name)) + '\n';
    const auto line = [&](std::string_view label, const std::string& text) {
      out += text.empty() ? "" : style.labelled(label, text);
    };
    const auto written = [](const auto& rule) { return text_of(rule); };
    line("PI", group.pi.name);
    line("members", listed(group.members, [](const Member& member) { return member.name; }));
    line("GPUs", group.shares.empty() ? "none" : listed(group.shares, [](const Share& share) { return share.uuid; }));
    line("folders", listed(group.allowance.folders, written));
    line("ports", listed(group.allowance.ports, written));
    line("images", join(group.allowance.images, ", "));
    line("network", group.network.value_or(""));
  }
  return out.empty() ? "No groups. An administrator makes them with gpuward lab group add.\n" : out;
}

std::string desktop_text(const Desktop& desktop, const Style& style) {
  std::string out =
      style.bold(printable(fmt::format("Desktop of {}, {}", desktop.container, desktop.resolution))) + '\n';
  std::string tunnels;
  for (const PublishedPort& port : desktop.ports) {
    const std::int64_t number = port.host_port.value_or(0);
    const bool is_web = is_browser_port(port.port) || port.port == kDesktopsHttpPort;
    out += style.labelled(is_web ? "browser" : "VNC", fmt::format("{}localhost:{}", is_web ? "http://" : "", number));
    tunnels += fmt::format(" -L {0}:localhost:{0}", number);
  }
  return out + style.labelled("password", desktop.password) +
         style.labelled("from afar", fmt::format("ssh{} THIS-SERVER", tunnels));
}

}  // namespace

std::string render_lab_text(const Answer& answer, Verb verb, const Style& style) {
  std::string out;
  for (const std::string& line : answer.done) out += printable(line) + '\n';
  if (answer.desktop) out += desktop_text(*answer.desktop, style);
  if (answer.denial) return out;
  if (verb == Verb::status) out += status_text(answer.gpus, style);
  if (verb == Verb::ps) out += containers_text(answer.containers, style);
  if (verb == Verb::groups) out += groups_text(answer.groups, style);
  return out;
}

}  // namespace gpuward::lab
