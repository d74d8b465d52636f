// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <type_traits>

// Checked calls to the CUDA runtime, and owners for its handles.
namespace gr::sparsefft::cuda {

// Throws std::runtime_error, which names the call and the cause.
void check(cudaError_t status, const char* call);
// The same as a warning, for destructors.
void check_quietly(cudaError_t status, const char* call) noexcept;

// Makes a GPU this thread's current one for a while. The caller may use CUDA too.
class DeviceScope
{
public:
    explicit DeviceScope(int device_id,
                         void (*checker)(cudaError_t, const char*) = check);
    DeviceScope(const DeviceScope&) = delete;
    DeviceScope& operator=(const DeviceScope&) = delete;
    ~DeviceScope();

private:
    int d_device_id;
    int d_previous_id = 0;
};

struct Destroy {
    // Waits for its work first, so that the memory that it uses can go next.
    void operator()(cudaStream_t stream) const;
    void operator()(cudaEvent_t event) const;
};
using Stream = std::unique_ptr<std::remove_pointer_t<cudaStream_t>, Destroy>;
using Event = std::unique_ptr<std::remove_pointer_t<cudaEvent_t>, Destroy>;

// On the current GPU. The stream never waits for the default one.
Stream make_stream();
Event make_event();

void record(const Event& event, const Stream& stream);
bool has_happened(const Event& event);
double seconds_between(const Event& first, const Event& second);
void wait_for(const Stream& stream);

// They return at once only if the host's memory is pinned.
void upload(void* to, const void* from, std::size_t bytes, const Stream& stream);
void download(void* to, const void* from, std::size_t bytes, const Stream& stream);

} // namespace gr::sparsefft::cuda
