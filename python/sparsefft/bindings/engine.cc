// SPDX-License-Identifier: GPL-3.0-or-later
#include "bindings.h"
#include "borrowed_tensor.h"

#include "core/fork.h"

#include <gnuradio/sparsefft/engine/chunk_stream.h>
#include <gnuradio/sparsefft/engine/multi_gpu_sparse_fft.h>
#include <gnuradio/sparsefft/engine/sample_file.h>

#include <pybind11/numpy.h>

#include <algorithm>
#include <cstring>
#include <mutex>

namespace gr::sparsefft::python {
namespace {

using namespace std::chrono_literals;

void check_dimensions(const py::ssize_t* shape,
                      py::ssize_t dimensions,
                      py::ssize_t wanted)
{
    if (dimensions != wanted) {
        const py::tuple lengths(py::cast(std::vector(shape, shape + dimensions)));
        throw py::value_error(py::str("the input's shape {} must have {} dimension(s)")
                                  .format(lengths, wanted));
    }
}

// An array of one of the engine's types. One that already is such is not copied.
struct Samples {
    Samples(const py::object& input, py::ssize_t dimensions, const char* requirements)
    {
        array = py::isinstance<py::array>(input) ? input : call_numpy("asarray", input);
        type = sample_type_for(array.dtype());
        check_dimensions(array.shape(), array.ndim(), dimensions);
        // Refused here, before a conversion could take long.
        if (array.shape(dimensions - 1) > max_fft_size) {
            validate({}, array.shape(dimensions - 1));
        }
        // NumPy's require() alone takes a tenth of a short chunk's time.
        using numpy = py::detail::npy_api;
        constexpr int usual = numpy::NPY_ARRAY_C_CONTIGUOUS_ | numpy::NPY_ARRAY_ALIGNED_;
        if ((array.flags() & usual) != usual || !array.dtype().is(dtype_of(type))) {
            array = call_numpy("require", array, dtype_of(type), requirements);
        }
    }

    SampleView view() const
    {
        return { array.data(), static_cast<std::size_t>(array.size()), type };
    }

    py::array array;
    SampleType type = SampleType::complex64;
};

// A view with a step, such as one channel of a recording. Only the frames are copied.
class StridedReader : public SampleReader
{
public:
    explicit StridedReader(const Samples& samples)
        : d_view(samples.view()), d_stride(samples.array.strides(0))
    {
    }

    std::size_t size() const override { return d_view.size; }
    SampleType type() const override { return d_view.type; }

    void read(std::size_t first, std::size_t count, void* out) override
    {
        const std::size_t width = sample_bytes(d_view.type);
        for (std::size_t index = 0; index < count; ++index) {
            std::memcpy(static_cast<std::byte*>(out) + index * width,
                        static_cast<const std::byte*>(d_view.data) +
                            static_cast<py::ssize_t>(first + index) * d_stride,
                        width);
        }
    }

private:
    SampleView d_view;
    py::ssize_t d_stride;
};

// The two transforms, each of what NumPy can read and of samples on a GPU.
struct OneSignal {
    static SparseFFTResult on_host(MultiGPUSparseFFT& engine, const py::object& input)
    {
        const Samples samples(input, 1, "A");
        const SampleView view = samples.view();
        StridedReader reader(samples);
        const bool contiguous = (samples.array.flags() & py::array::c_style) != 0;
        const WithoutGil release;
        return contiguous ? engine.sparse_fft(view) : engine.sparse_fft(reader);
    }

    static SparseFFTResult on_gpu(MultiGPUSparseFFT& engine, const BorrowedTensor& input)
    {
        check_dimensions(input.shape(), input.dimensions(), 1);
        const GpuSamples samples = input.on_gpu();
        const WithoutGil release;
        return engine.sparse_fft(samples);
    }
};

struct Rows {
    template <class View>
    static std::vector<SparseFFTResult>
    run(MultiGPUSparseFFT& engine, const View& rows, std::size_t row_size)
    {
        InterruptibleCall call(&engine);
        return engine.sparse_fft_batch(rows, row_size, [&] { call.handle_signals(); });
    }

    static std::vector<SparseFFTResult> on_host(MultiGPUSparseFFT& engine,
                                                const py::object& input)
    {
        const Samples rows(input, 2, "AC");
        const SampleView view = rows.view();
        const auto row_size = static_cast<std::size_t>(rows.array.shape(1));
        return run(engine, view, row_size);
    }

    static std::vector<SparseFFTResult> on_gpu(MultiGPUSparseFFT& engine,
                                               const BorrowedTensor& input)
    {
        check_dimensions(input.shape(), input.dimensions(), 2);
        const GpuSamples rows = input.on_gpu();
        const auto row_size = static_cast<std::size_t>(input.shape()[1]);
        return run(engine, rows, row_size);
    }
};

// Called while a refusal is handled, which stands unless the input converts itself. JAX's
// arrays do so from any device, and those of CuPy and PyTorch never from a GPU.
py::array converted_instead(const py::object& input)
{
    try {
        if (py::hasattr(input, "__array__") ||
            py::hasattr(input, "__array_interface__") ||
            PyObject_CheckBuffer(input.ptr()) != 0) {
            return call_numpy("asarray", input);
        }
    } catch (const py::error_already_set& error) {
        if (!error.matches(PyExc_Exception)) {
            throw;
        }
    }
    throw;
}

// Returns whether it had cause to.
bool warn_of_range(const SparseFFTResult& result)
{
    const std::optional<std::string> text = dynamic_range_warning(result);
    if (text && PyErr_WarnEx(PyExc_UserWarning, text->c_str(), 1) != 0) {
        throw py::error_already_set();
    }
    return text.has_value();
}

bool warn_of_range(const ChunkReport& report) { return warn_of_range(report.result); }

template <class Item>
bool warn_of_range(const std::vector<Item>& items)
{
    return std::any_of(
        items.begin(), items.end(), [](const Item& item) { return warn_of_range(item); });
}

template <class Results>
Results with_warning(Results results)
{
    warn_of_range(results);
    return results;
}

// Samples are read where they lie, if they can be.
template <class Transform>
auto transform(MultiGPUSparseFFT& engine, const py::object& input)
{
    InterruptibleCall::refuse_reentry(&engine);
    if (py::isinstance<py::array>(input) || !py::hasattr(input, "__dlpack__")) {
        return Transform::on_host(engine, input);
    }
    py::object array;
    try {
        const BorrowedTensor tensor(input);
        if (tensor.is_on_gpu()) {
            return Transform::on_gpu(engine, tensor);
        }
        array = tensor.on_host();
    } catch (const py::value_error&) {
        array = converted_instead(input);
    } catch (const std::invalid_argument&) {
        array = converted_instead(input);
    }
    return Transform::on_host(engine, array);
}

// A ChunkStream that waits for room by itself, and hands out reports as it goes. Those of
// a call that is interrupted come with the next.
class BlockingStream
{
public:
    BlockingStream(const MultiGPUSparseFFT& engine,
                   std::int64_t fft_size,
                   SampleType type)
        : d_type(type), d_stream(engine, fft_size, type)
    {
    }

    PlanSummary plan() const { return d_stream.plan(); }
    StreamStats stats() const { return d_stream.stats(); }

    std::vector<ChunkReport> feed(const py::object& input)
    {
        const py::array given = call_numpy("asarray", input);
        if (given.ndim() != 1 ||
            is_real(sample_type_for(given.dtype())) != is_real(d_type)) {
            throw py::value_error(py::str("the input must be a 1-D array of {} samples")
                                      .format(is_real(d_type) ? "real" : "complex"));
        }
        const py::array array = call_numpy("require", given, dtype_of(d_type), "AC");
        const auto* bytes = static_cast<const std::byte*>(array.data());
        const auto count = static_cast<std::size_t>(array.size());
        return feed_all(count, [&](std::size_t done) {
            return d_stream.feed(
                { bytes + done * sample_bytes(d_type), count - done, d_type });
        });
    }

    std::vector<ChunkReport>
    feed_from(SampleFile& file, std::size_t first, std::size_t count)
    {
        return feed_all(count, [&](std::size_t done) {
            return d_stream.feed(file, first + done, count - done);
        });
    }

    std::vector<ChunkReport> finish()
    {
        InterruptibleCall call(this);
        const auto turn = take_turn();
        d_stream.restart();
        while (d_stream.in_flight() > 0) {
            call.handle_signals();
            collect(report_patience);
        }
        return std::exchange(d_reports, {});
    }

private:
    // How long a slow chunk can delay Ctrl-C.
    static constexpr std::chrono::microseconds report_patience = 100ms;

    std::unique_lock<std::mutex> take_turn()
    {
        InterruptibleCall::refuse_reentry(this);
        return std::unique_lock(d_mutex.get([](std::mutex& parents) {
            if (!std::unique_lock(parents, std::try_to_lock)) {
                throw std::runtime_error("the process was forked while a thread used "
                                         "this stream: make one in the child");
            }
            return std::make_unique<std::mutex>();
        }));
    }

    // offer(done) feeds the rest of the samples, and returns how many were taken.
    template <class Offer>
    std::vector<ChunkReport> feed_all(std::size_t count, Offer offer)
    {
        InterruptibleCall call(this);
        const auto turn = take_turn();
        std::size_t done = 0;
        do {
            call.handle_signals();
            done += offer(done);
            collect(done < count ? report_patience : 0s);
        } while (done < count);
        return std::exchange(d_reports, {});
    }

    void collect(std::chrono::microseconds timeout)
    {
        for (const ChunkReport* report = d_stream.front(timeout); report != nullptr;
             report = d_stream.front()) {
            d_reports.push_back(*report);
            d_stream.pop();
        }
    }

    SampleType d_type;
    PerProcess<std::mutex> d_mutex{ std::make_unique<std::mutex>() };
    std::vector<ChunkReport> d_reports;
    ChunkStream d_stream;
};

SampleType to_sample_type(const py::object& dtype)
{
    return sample_type_for(py::dtype::from_args(dtype));
}

} // namespace

SampleType sample_type_for(const py::dtype& dtype)
{
    const char kind = dtype.kind();
    const py::ssize_t bytes = dtype.itemsize();
    if (kind == 'c') {
        return bytes <= 8 ? SampleType::complex64 : SampleType::complex128;
    }
    if (std::strchr("fiub", kind) == nullptr) {
        throw py::value_error(
            py::str("the input's type ({}) must be numeric").format(dtype));
    }
    return bytes <= (kind == 'f' ? 4 : 2) ? SampleType::float32 : SampleType::float64;
}

void bind_engine(py::module_& module)
{
    using Engine = MultiGPUSparseFFT;
    py::class_<Engine> engine(module,
                              "MultiGPUSparseFFT",
                              "Finds the lines and bands of signals. Options come as a "
                              "MultiGPUConfig, as keywords, or both.");
    engine
        .def(py::init([](const std::optional<MultiGPUConfig>& config,
                         const py::kwargs& options) {
                 return Engine(with_options(config.value_or(MultiGPUConfig{}), options));
             }),
             py::arg("config") = py::none())
        .def("config",
             &Engine::config,
             py::return_value_policy::copy,
             "A copy of the options.")
        .def("get_gpu_problems",
             &Engine::get_gpu_problems,
             py::call_guard<WithoutGil>(),
             "Why there is no GPU, or why one is left out.")
        .def("initialize",
             &Engine::initialize,
             py::call_guard<WithoutGil>(),
             "Finds and selects devices, unless that is done.")
        .def(
            "plan",
            [](const Engine& self, py::handle fft_size, const py::object& dtype) {
                const std::int64_t size = to_integer("fft_size", fft_size);
                validate({}, size);
                return self.plan(static_cast<std::size_t>(size), to_sample_type(dtype));
            },
            py::arg("fft_size"),
            py::arg("dtype") = "complex64",
            "The plan for signals of this length, without running it.")
        .def(
            "sparse_fft",
            [](Engine& self, const py::object& x) {
                return with_warning(transform<OneSignal>(self, x));
            },
            py::arg("x"),
            "The lines and bands of a 1-D array, or of any object with __dlpack__.")
        .def(
            "sparse_fft_batch",
            [](Engine& self, const py::object& rows) {
                return with_warning(transform<Rows>(self, rows));
            },
            py::arg("rows"),
            "A result for each row of a 2-D array, from all selected devices, or from "
            "the GPU that holds it.");
    bind_device_getters(engine);

    py::class_<BlockingStream>(
        module,
        "ChunkStream",
        "Cuts a stream into chunks as the analyzer block does, without a flowgraph.")
        .def(py::init([](const Engine& on, py::handle fft_size, const py::object& dtype) {
                 return std::make_unique<BlockingStream>(
                     on, to_integer("fft_size", fft_size), to_sample_type(dtype));
             }),
             py::arg("engine"),
             py::arg("fft_size"),
             py::arg("dtype") = "complex64")
        .def("plan", &BlockingStream::plan)
        .def("stats", &BlockingStream::stats)
        .def(
            "feed",
            [](BlockingStream& self, const py::object& samples) {
                return with_warning(self.feed(samples));
            },
            py::arg("samples"),
            "Takes samples, and returns the reports that are ready, in order.")
        .def(
            "feed_from",
            [](BlockingStream& self,
               SampleFile& file,
               std::size_t first,
               std::size_t count) {
                return with_warning(self.feed_from(file, first, count));
            },
            py::arg("file"),
            py::arg("first"),
            py::arg("count"),
            "The same for a file's samples, of which only the plan's frames are read.")
        .def(
            "finish",
            [](BlockingStream& self) { return with_warning(self.finish()); },
            "Returns the remaining reports. Further samples start a new chunk.");
}

} // namespace gr::sparsefft::python
