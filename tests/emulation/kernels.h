// The kernels of kernels/shufflepack.cu, compiled for the host.
#pragma once

#include <string_view>

// Runs one thread of a kernel. `arguments` are as `cuLaunchKernel` takes them.
using Entry = void (*)(void** arguments);

// Null if there is none of that name.
Entry find_kernel(std::string_view name);
