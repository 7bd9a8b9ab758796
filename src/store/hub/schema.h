#pragma once

#include "store/hub/sql.h"

namespace gpuward::fleet {

// Brings the tables up to date, in one transaction. Any number of processes may do so at once.
Result<void> migrate(Sql& sql);

// Within a transaction: fails if a newer gpuward has migrated the tables since.
Result<void> check_schema(Sql& sql);

}  // namespace gpuward::fleet
