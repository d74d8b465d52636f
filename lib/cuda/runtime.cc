// SPDX-License-Identifier: GPL-3.0-or-later
#include "cuda/runtime.h"

#include "core/message.h"

namespace gr::sparsefft::cuda {

void check(cudaError_t status, const char* call)
{
    if (status != cudaSuccess) {
        throw std::runtime_error(message(call, " failed: ", cudaGetErrorString(status)));
    }
}

void check_quietly(cudaError_t status, const char* call) noexcept
{
    // An engine that lives until the process ends outlives the runtime.
    if (status != cudaSuccess && status != cudaErrorCudartUnloading) {
        warn(call, " failed: ", cudaGetErrorString(status));
    }
}

DeviceScope::DeviceScope(int device_id, void (*checker)(cudaError_t, const char*))
    : d_device_id(device_id)
{
    checker(cudaGetDevice(&d_previous_id), "cudaGetDevice");
    checker(cudaSetDevice(device_id), "cudaSetDevice");
}

DeviceScope::~DeviceScope()
{
    if (d_previous_id != d_device_id) {
        check_quietly(cudaSetDevice(d_previous_id), "cudaSetDevice");
    }
}

void Destroy::operator()(cudaStream_t stream) const
{
    check_quietly(cudaStreamSynchronize(stream), "cudaStreamSynchronize");
    check_quietly(cudaStreamDestroy(stream), "cudaStreamDestroy");
}

void Destroy::operator()(cudaEvent_t event) const
{
    check_quietly(cudaEventDestroy(event), "cudaEventDestroy");
}

Stream make_stream()
{
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking),
          "cudaStreamCreateWithFlags");
    return Stream(stream);
}

Event make_event()
{
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "cudaEventCreate");
    return Event(event);
}

void record(const Event& event, const Stream& stream)
{
    check(cudaEventRecord(event.get(), stream.get()), "cudaEventRecord");
}

bool has_happened(const Event& event)
{
    const cudaError_t status = cudaEventQuery(event.get());
    if (status == cudaErrorNotReady) {
        return false;
    }
    check(status, "a kernel, a transfer or cudaEventQuery");
    return true;
}

double seconds_between(const Event& first, const Event& second)
{
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, first.get(), second.get()),
          "cudaEventElapsedTime");
    return milliseconds / 1e3;
}

void wait_for(const Stream& stream)
{
    check(cudaStreamSynchronize(stream.get()), "cudaStreamSynchronize");
}

void upload(void* to, const void* from, std::size_t bytes, const Stream& stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyHostToDevice, stream.get()),
          "cudaMemcpyAsync to the GPU");
}

void download(void* to, const void* from, std::size_t bytes, const Stream& stream)
{
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream.get()),
          "cudaMemcpyAsync from the GPU");
}

} // namespace gr::sparsefft::cuda
