// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include <cstddef>
#include <memory>
#include <new>

namespace gr::sparsefft {

inline constexpr std::size_t cache_line_bytes = 64;

// Aligned storage that is left uninitialised, so that a page which is never used is never
// paid for. Buffers sized for the worst case rely on that.
template <class T>
class Buffer
{
public:
    Buffer() = default;
    explicit Buffer(std::size_t size)
        : d_data(static_cast<T*>(::operator new(size * sizeof(T), alignment))),
          d_size(size)
    {
    }

    T* data() { return d_data.get(); }
    const T* data() const { return d_data.get(); }
    std::size_t size() const { return d_size; }
    T& operator[](std::size_t index) { return data()[index]; }
    const T& operator[](std::size_t index) const { return data()[index]; }

private:
    static constexpr std::align_val_t alignment{ cache_line_bytes };

    struct Release {
        void operator()(T* data) const { ::operator delete(data, alignment); }
    };

    std::unique_ptr<T, Release> d_data;
    std::size_t d_size = 0;
};

} // namespace gr::sparsefft
