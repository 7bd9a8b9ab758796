#pragma once

#include "hub/hub.h"

namespace gpuward::fleet {

// A node's request to exchange a join token for a credential of its own.
HttpResponse answer_joining(Hub& hub, const HttpRequest& request);

}  // namespace gpuward::fleet
