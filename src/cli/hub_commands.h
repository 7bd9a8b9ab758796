#pragma once

#include <functional>
#include <string>

#include "cli/command.h"
#include "store/hub/hub_store.h"

// The commands that work on the hubs' database itself, whether or not a hub runs.

namespace gpuward {

Command hub_token_command();
Command hub_node_command();

// Gives `work` the database that the options name, and returns the exit status. It never makes a new SQLite file.
int with_hub_store(const CommonOptions& common, const std::function<int(fleet::HubStore&)>& work);

Result<fleet::DatabaseAddress> hub_database_of(const CommonOptions& common);
bool is_yet_to_be_made(const fleet::DatabaseAddress& address);

// By the user of this command, or by whoever ran sudo.
fleet::AuditEntry audit_entry(std::string what, std::string subject, std::string detail = "");

}  // namespace gpuward
