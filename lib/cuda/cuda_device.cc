// SPDX-License-Identifier: GPL-3.0-or-later
#include "algorithm/device.h"
#include "core/background_thread.h"
#include "core/message.h"
#include "cuda/gpu_samples.h"
#include "cuda/gpu_thread.h"
#include "cuda/pinned_region.h"
#include "cuda/runtime.h"
#include "cuda/solver.h"
#include "cuda/worker.h"

#include <algorithm>
#include <chrono>
#include <limits>

namespace gr::sparsefft::cuda {
namespace {

constexpr std::pair<int, int> oldest_capability{ 7, 5 };
constexpr double query_seconds = 1;
// A smaller chunk is copied in less time than a transfer of its own takes to queue.
constexpr std::size_t least_pinned_chunk_bytes = std::size_t{ 64 } << 10U;

class CudaDevice final : public Device
{
public:
    CudaDevice(GPUDeviceInfo info, int ordinal, const GpuSearch& search)
        : Device(std::move(info), gpu_traits()),
          d_ordinal(ordinal),
          d_planning_seconds(
              std::chrono::duration<double>(search.self_test_patience).count()),
          d_stage_timer(search.stage_timer),
          d_worker(std::make_shared<Worker>(ordinal, health()))
    {
        // The pool's memory is freed on that thread, and not at all if the GPU has hung.
        d_thread.start([worker = d_worker, pool = d_pool, its_health = health()] {
            worker->serve();
            mute_cleanup(!its_health->is_sound());
        });
    }

    CudaDevice(const CudaDevice&) = delete;
    CudaDevice& operator=(const CudaDevice&) = delete;

    ~CudaDevice() override
    {
        d_pool.reset();
        if (health()->condition() != Condition::hung || is_idle()) {
            d_worker->close();
            d_thread.ends_within(closing_patience);
        }
    }

    std::shared_ptr<Workspace> prepare(const Plan& plan,
                                       const MultiGPUConfig& config) override
    {
        const double patience =
            std::max(d_planning_seconds,
                     1e-3 * static_cast<double>(config.device_timeout_ms)) +
            10 * plan.expected_seconds;
        auto solver = make_within(
            patience,
            [=, id = identity().device_id, pool = d_pool, timer = d_stage_timer] {
                return make_solver(id, *pool, plan, config, timer);
            });
        CallPermit::note_that_libraries_have_started();
        return solver;
    }

    std::shared_ptr<std::byte> pinned_memory(std::size_t chunks,
                                             std::size_t chunk_bytes) override
    {
        if (chunk_bytes < least_pinned_chunk_bytes) {
            return nullptr;
        }
        try {
            const auto region = make_within(d_planning_seconds, [=] {
                return std::make_unique<PinnedRegion>(chunks * chunk_bytes);
            });
            return { region, region->data() };
        } catch (const std::exception&) {
            return nullptr;
        }
    }

    void wait_for_samples(const GpuSamples& samples) override
    {
        if (!health()->is_sound()) {
            throw std::runtime_error(health()->problem());
        }
        if (is_current(d_ordinal)) {
            validate(samples, d_ordinal);
            wait_on_callers_thread(samples);
            return;
        }
        // Making the GPU current and going back would make a context on the other.
        const auto wait = [samples, ordinal = d_ordinal] {
            validate(samples, ordinal);
            wait_on_another_thread(samples);
            return true;
        };
        if (!call_within(
                std::numeric_limits<double>::infinity(), d_ordinal, *health(), wait)) {
            throw std::runtime_error(health()->problem());
        }
    }

    void submit(Batch& batch) override { d_worker->submit(batch); }
    bool is_idle() const override { return d_worker->is_idle(); }

private:
    // Calls `make`, which returns a unique_ptr, on a thread of this GPU's. What it made
    // is deleted on such a thread too.
    template <class Make, class Made = typename std::invoke_result_t<Make>::element_type>
    std::shared_ptr<Made> make_within(double patience_seconds, const Make& make)
    {
        const auto make_owned = [make, release = Release{ d_ordinal, health() }] {
            return std::shared_ptr<Made>(make().release(), release);
        };
        std::optional<std::shared_ptr<Made>> made;
        try {
            made = call_within(patience_seconds, d_ordinal, *health(), make_owned);
        } catch (const std::runtime_error&) {
            // An exit is no fault of the GPU's, and nothing to warn of.
            if (CallPermit::is_revoked()) {
                health()->retire(name() + " is set aside: CUDA has shut down");
            }
            throw;
        }
        if (!made) {
            const std::string problem = name() + " is set aside: it does not answer";
            health()->set_aside(Condition::hung, problem);
            throw std::runtime_error(problem);
        }
        return *made;
    }

    std::size_t free_bytes() const override
    {
        try {
            return health()->is_sound()
                       ? call_within(
                             query_seconds, d_ordinal, *health(), cuda::free_bytes)
                             .value_or(0)
                       : 0;
        } catch (const std::runtime_error& error) {
            health()->set_aside(Condition::failed,
                                message(name(), " is set aside: ", error.what()));
            return 0;
        }
    }

    const int d_ordinal;
    const double d_planning_seconds;
    // The engine's, which can be set at any time.
    const StageTimer& d_stage_timer;
    std::shared_ptr<MemoryPool> d_pool = std::make_shared<MemoryPool>();
    const std::shared_ptr<Worker> d_worker;
    BackgroundThread d_thread;
};

std::shared_ptr<Device> open_device(int ordinal, int device_id, const GpuSearch& search)
{
    cudaDeviceProp properties{};
    check(SPARSEFFT_CUDA(cudaGetDeviceProperties(&properties, ordinal)),
          "cudaGetDeviceProperties");
    GPUDeviceInfo info;
    info.device_id = device_id;
    info.backend = Backend::cuda;
    info.device_name = properties.name;
    info.memory_total = properties.totalGlobalMem;
    info.compute_capability = { properties.major, properties.minor };
    info.compute_units = properties.multiProcessorCount;
    info.max_threads_per_block = properties.maxThreadsPerBlock;
    if (info.compute_capability < oldest_capability) {
        throw std::runtime_error(message(info.device_name,
                                         " has compute capability ",
                                         properties.major,
                                         ".",
                                         properties.minor,
                                         ", and ",
                                         oldest_capability.first,
                                         ".",
                                         oldest_capability.second,
                                         " is needed"));
    }
    return std::make_shared<CudaDevice>(info, ordinal, search);
}

} // namespace
} // namespace gr::sparsefft::cuda

namespace gr::sparsefft {

extern "C" void sparsefft_find_gpus(const GpuSearch& search, GpuDiscovery& discovery)
{
    if (cuda::CallPermit::is_revoked()) {
        discovery.problems.emplace_back(
            "CUDA cannot be used in a forked child of a process that has used it, or "
            "during an exit: start the child with exec or spawn");
        return;
    }
    // On an error the count is left unwritten.
    int count = 0;
    if (const cudaError_t status = SPARSEFFT_CUDA(cudaGetDeviceCount(&count));
        status != cudaSuccess) {
        discovery.problems.push_back(
            message("CUDA finds no GPU: ", cudaGetErrorString(status)));
        return;
    }
    static std::once_flag has_used_cuda;
    std::call_once(has_used_cuda, [] {
        cuda::CallPermit::revoke_at_exit();
        cuda::CallPermit::revoke_in_forked_children();
    });
    for (int device_id = 0; device_id < count * search.workers_per_card; ++device_id) {
        try {
            discovery.devices.push_back(
                cuda::open_device(device_id % count, device_id, search));
        } catch (const std::runtime_error& error) {
            discovery.problems.push_back(
                message("GPU ", device_id, " is left out: ", error.what()));
        }
    }
}

} // namespace gr::sparsefft
