#pragma once

#include <memory>

#include "cli/command.h"
#include "lab/client/client.h"

namespace gpuward {

std::vector<Command> lab_member_commands();
std::vector<Command> lab_pi_commands();
std::vector<Command> lab_administrator_commands();
Command lab_cp_command();
Command lab_audit_command();
Command lab_serve_command();

// What a command's options are read into.
struct LabOptions {
  lab::Request request;
  std::string number;  // the one option that is a number, as typed
};
using SharedLabOptions = std::shared_ptr<LabOptions>;

inline SharedLabOptions lab_options(lab::Verb verb) {
  return std::make_shared<LabOptions>(LabOptions{{.verb = verb}});
}

Result<std::string> lab_state_dir(const CommonOptions& common);

// Sends the request, shows what comes of it, and returns the exit status.
int ask_lab(lab::Request request, const CommonOptions& common);
std::function<int(const CommonOptions&)> asking_lab(SharedLabOptions options);
Result<lab::Answer> with_progress(const std::function<Result<lab::Answer>(const lab::Client::OnProgress&)>& talk);
int report_lab_answer(const Result<lab::Answer>& answer, const lab::Request& request, const CommonOptions& common);

// "NAME" takes the variable from the caller's own environment, as in Docker.
void fill_in_variables(std::vector<std::string>& settings);

}  // namespace gpuward
