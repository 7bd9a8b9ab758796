#pragma once

#include "lab/service/call.h"
#include "net/unix_socket.h"

namespace gpuward::lab {

// Reads one request, carries it out, logs it and answers.
void serve(const ServiceSettings& settings, Channel& channel, const SocketPeer& peer);

// Answers without reading, and without waiting for anything.
void turn_away(const ServiceSettings& settings, Channel& channel, const SocketPeer& peer, const Denial& why,
               bool is_logged);

}  // namespace gpuward::lab
