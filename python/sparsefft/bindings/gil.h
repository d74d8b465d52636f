// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <pybind11/pybind11.h>

#include <unistd.h>

#include <chrono>
#include <stdexcept>

namespace gr::sparsefft::python {

// For a call of Python's C API that may take the GIL. Before 3.14, an interpreter that is
// closing ends a daemon thread there with pthread_exit(). Unwinding would abort, or free
// objects without the GIL, so the thread sleeps instead, as from 3.14 on.
template <class Call>
[[gnu::noinline]] void sleep_if_python_exits(Call call)
{
    struct Guard {
        bool has_returned = false;
        ~Guard()
        {
            while (!has_returned) {
                pause();
            }
        }
    } guard;
    call();
    guard.has_returned = true;
}

// For a function that may give the GIL up meanwhile, as NumPy does to convert an array.
template <class... Arguments>
pybind11::object call_python(pybind11::handle function, const Arguments&... arguments)
{
    const pybind11::tuple packed = pybind11::make_tuple(arguments...);
    PyObject* result = nullptr;
    sleep_if_python_exits(
        [&] { result = PyObject_CallObject(function.ptr(), packed.ptr()); });
    if (result == nullptr) {
        throw pybind11::error_already_set();
    }
    return pybind11::reinterpret_steal<pybind11::object>(result);
}

template <class... Arguments>
pybind11::object call_numpy(const char* name, const Arguments&... arguments)
{
    return call_python(pybind11::module_::import("numpy").attr(name), arguments...);
}

// In place of pybind11's gil_scoped_acquire, for the same reason.
class WithGil
{
public:
    WithGil()
    {
        sleep_if_python_exits([this] { d_state = PyGILState_Ensure(); });
    }
    WithGil(const WithGil&) = delete;
    WithGil& operator=(const WithGil&) = delete;
    ~WithGil() { PyGILState_Release(d_state); }

private:
    PyGILState_STATE d_state = PyGILState_UNLOCKED;
};

// And of its gil_scoped_release.
class WithoutGil
{
public:
    WithoutGil() : d_thread(PyEval_SaveThread()) {}
    WithoutGil(const WithoutGil&) = delete;
    WithoutGil& operator=(const WithoutGil&) = delete;
    ~WithoutGil() { take_gil(); }

protected:
    void take_gil() const
    {
        sleep_if_python_exits([this] { PyEval_RestoreThread(d_thread); });
    }

private:
    PyThreadState* d_thread;
};

// A call on `object` that lets Python's signal handlers run, so that Ctrl-C ends it.
class InterruptibleCall : WithoutGil
{
public:
    explicit InterruptibleCall(const void* object) : d_object(object) {}

    // A handler that used the object would wait for the call that it has interrupted.
    static void refuse_reentry(const void* object)
    {
        for (const auto* call = s_interrupted; call != nullptr; call = call->d_outer) {
            if (call->d_object == object) {
                throw std::runtime_error("a signal handler cannot use the engine or "
                                         "stream that it interrupts");
            }
        }
    }

    // Throws what a handler raises. It costs little, however often it is called.
    void handle_signals()
    {
        if (Clock::now() < d_due) {
            return;
        }
        take_gil();
        s_interrupted = this;
        const bool has_raised = PyErr_CheckSignals() != 0;
        s_interrupted = d_outer;
        const std::exception_ptr raised =
            has_raised ? std::make_exception_ptr(pybind11::error_already_set()) : nullptr;
        PyEval_SaveThread();
        d_due = Clock::now() + patience;
        if (raised) {
            std::rethrow_exception(raised);
        }
    }

private:
    using Clock = std::chrono::steady_clock;
    // A busy thread gives the GIL up after 5 ms, which is a tenth of this.
    static constexpr std::chrono::milliseconds patience{ 50 };
    static inline thread_local const InterruptibleCall* s_interrupted = nullptr;

    const void* d_object;
    const InterruptibleCall* d_outer = s_interrupted;
    Clock::time_point d_due = Clock::now() + patience;
};

} // namespace gr::sparsefft::python
