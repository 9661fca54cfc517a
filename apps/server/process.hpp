// What the server asks of the operating system, beyond its sockets.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

namespace imf::server {

std::size_t descriptor_limit();
/// Empty where the system does not tell.
std::optional<std::size_t> resident_bytes();
/// Hands freed memory back to the system, since malloc would keep it.
void release_free_memory();
/// Returns a stamp that changes whenever the path leads to other bytes, even with the same size and
/// date. It is empty if there is no such file.
std::string file_stamp(const std::string& path);

}  // namespace imf::server
