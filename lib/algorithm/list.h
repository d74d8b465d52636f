// SPDX-License-Identifier: GPL-3.0-or-later
#pragma once

#include "algorithm/portable.h"

#include <cstddef>

namespace gr::sparsefft {

// Items in storage that someone else owns and has sized for the worst case. It stands in
// for std::vector, and brings the few algorithms that kernels need and cannot call.
template <class T>
struct List {
    T* items = nullptr;
    std::size_t size = 0;

    SPARSEFFT_PORTABLE T& operator[](std::size_t index) const { return items[index]; }
    SPARSEFFT_PORTABLE T* begin() const { return items; }
    SPARSEFFT_PORTABLE T* end() const { return items + size; }
    SPARSEFFT_PORTABLE T& back() const { return items[size - 1]; }
    SPARSEFFT_PORTABLE void push(const T& item) { items[size++] = item; }

    // Keeps the items for which keep(item) holds, in order. It may change them.
    template <class Keep>
    SPARSEFFT_STAGE void filter(Keep keep)
    {
        const List all = *this;
        size = 0;
        for (T item : all) {
            if (keep(item)) {
                push(item);
            }
        }
    }

    // As a heap, the list has its greatest item first.
    template <class Less>
    SPARSEFFT_STAGE void push_heap(const T item, Less less)
    {
        std::size_t hole = size++;
        for (; hole > 0 && less(items[(hole - 1) / 2], item); hole = (hole - 1) / 2) {
            items[hole] = items[(hole - 1) / 2];
        }
        items[hole] = item;
    }

    template <class Less>
    SPARSEFFT_STAGE T pop_heap(Less less)
    {
        const T greatest = items[0];
        const T last = items[--size];
        std::size_t hole = 0;
        for (std::size_t child = 1; child < size; child = 2 * hole + 1) {
            child += child + 1 < size && less(items[child], items[child + 1]) ? 1 : 0;
            if (!less(last, items[child])) {
                break;
            }
            items[hole] = items[child];
            hole = child;
        }
        items[hole] = last;
        return greatest;
    }

    template <class Less>
    SPARSEFFT_STAGE void sort(Less less) const
    {
        std::size_t in_order = 1;
        while (in_order < size && !less(items[in_order], items[in_order - 1])) {
            ++in_order;
        }
        if (in_order >= size) {
            return;
        }
        List heap{ items, 0 };
        while (heap.size < size) {
            heap.push_heap(items[heap.size], less);
        }
        while (heap.size > 1) {
            const T greatest = heap.pop_heap(less);
            items[heap.size] = greatest;
        }
    }
};

} // namespace gr::sparsefft
