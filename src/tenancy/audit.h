#pragma once

#include "model/container_reach.h"
#include "model/lab.h"
#include "model/report.h"
#include "model/sudo_rule.h"
#include "rules/lint_log.h"

namespace gpuward::lab {

// What `lab audit` has read.
struct Premises {
  struct SetuidFolder {
    std::string path;
    std::string mount_point;
  };

  struct OpenFile {
    std::string path;
    unsigned mode = 0;
  };

  std::string origin;
  std::vector<SudoRule> sudo_rules;
  std::vector<std::string> docker_group;  // its members
  std::optional<OpenFile> open_docker_socket;
  std::vector<OpenFile> open_device_files;
  std::vector<SetuidFolder> setuid_folders;  // that containers can write to
  std::vector<Inspection> containers;
  std::vector<Gpu> gpus;
  Lab lab;
  std::vector<Unchecked> unreadable;
  std::vector<Unchecked> unchecked;
};

NodeReport audit(const Premises& premises);

// Whether it has a part of the host that makes root in the container root there.
bool gives_root(const Mount& mount);

void audit_sudo_rules(const Premises& premises, LintLog& log);
void audit_containers(const Premises& premises, LintLog& log);

}  // namespace gpuward::lab
