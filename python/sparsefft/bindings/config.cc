// SPDX-License-Identifier: GPL-3.0-or-later
#include "enums.h"
#include "values.h"

#include <string>

namespace gr::sparsefft::python {
namespace {

// The options of a config class are its properties.
py::list option_names(py::handle type)
{
    py::list names;
    for (const auto& [name, member] : py::dict(type.attr("__dict__"))) {
        if (PyObject_TypeCheck(member.ptr(), &PyProperty_Type) != 0) {
            names.append(name);
        }
    }
    return names;
}

// A MultiGPUConfig's groups are left out, since it has their options directly.
py::dict options_of(py::handle config)
{
    py::dict options;
    for (const py::handle name : option_names(py::type::of(config))) {
        const py::object value = config.attr(name);
        if (!py::isinstance<MultiGPUConfig>(config) ||
            py::len(option_names(py::type::of(value))) == 0) {
            options[name] = value;
        }
    }
    return options;
}

template <class Config>
Config with_keywords(const Config& config, const py::dict& options)
{
    const py::object copy = py::cast(config);
    const py::list names = option_names(py::type::of<Config>());
    for (const auto& [name, value] : options) {
        if (!names.contains(name)) {
            throw py::value_error(py::str("{} is not an option: the options are {}")
                                      .format(name, py::str(", ").attr("join")(names)));
        }
        py::setattr(copy, name, value);
    }
    return copy.cast<Config>();
}

template <class Config>
py::class_<Config> bind_group(py::module_& module, const char* name, const char* doc)
{
    py::class_<Config> type(module, name, doc);
    type.def(py::init(
        [](const py::kwargs& options) { return with_keywords(Config{}, options); }));
    type.def("__repr__", [name](py::handle self) {
        py::list fields;
        for (const auto& [option, value] : options_of(self)) {
            fields.append(py::str("{}={}").format(option, value));
        }
        return py::str("{}({})").format(name, py::str(", ").attr("join")(fields));
    });
    type.def(py::pickle(
        [](const py::object& self) { return options_of(self); },
        [](const py::dict& options) { return with_keywords(Config{}, options); }));
    return type;
}

// `field_of` finds the option in a whole config. A value is checked before it is stored.
template <class FieldOf>
void bind_flat(py::class_<MultiGPUConfig>& whole, const char* name, FieldOf field_of)
{
    whole.def_property(
        name,
        [=](MultiGPUConfig& config) { return read(field_of(config)); },
        [=](MultiGPUConfig& config, py::handle value) {
            MultiGPUConfig changed = config;
            assign(name, value, field_of(changed));
            validate(changed);
            config = changed;
        });
}

// Binds a group of options to its own class, and flat to the whole config.
template <class Group>
class GroupBinder
{
public:
    using Find = Group& (*)(MultiGPUConfig&);

    GroupBinder(py::class_<MultiGPUConfig>& whole, py::class_<Group> type, Find group_of)
        : d_whole(whole), d_type(std::move(type)), d_group_of(group_of)
    {
    }

    template <class Field>
    GroupBinder& option(const char* name, Field Group::*field)
    {
        const Find group_of = d_group_of;
        bind_flat(d_whole, name, [=](MultiGPUConfig& config) -> Field& {
            return group_of(config).*field;
        });
        d_type.def_property(
            name,
            [=](const Group& self) { return read(self.*field); },
            [=](Group& self, py::handle value) {
                py::dict change;
                change[name] = value;
                MultiGPUConfig changed = with_options({}, change);
                self.*field = group_of(changed).*field;
            });
        return *this;
    }

private:
    py::class_<MultiGPUConfig>& d_whole;
    py::class_<Group> d_type;
    Find d_group_of;
};

template <auto... members>
auto& member_of(MultiGPUConfig& config)
{
    return (config.*....*members);
}

} // namespace

MultiGPUConfig with_options(const MultiGPUConfig& config, const py::dict& options)
{
    return with_keywords(config, options);
}

py::object to_python(Algorithm value) { return enum_member("Algorithm", value); }
py::object to_python(Backend value) { return enum_member("Backend", value); }
py::object to_python(Normalization value) { return enum_member("Normalization", value); }
py::object to_python(Distribution value) { return enum_member("Distribution", value); }
py::object to_python(Strategy value) { return enum_member("Strategy", value); }

void bind_config(py::module_& module)
{
    module.attr("MIN_FFT_SIZE") = min_fft_size;
    module.attr("MAX_FFT_SIZE") = max_fft_size;
    module.attr("MAX_SPARSITY") = max_sparsity;
    bind_enum(module, "Algorithm", Algorithm::dense);
    bind_enum(module, "Backend", Backend::cpu);
    bind_enum(module, "Normalization", Normalization::ortho);
    bind_enum(module, "Distribution", Distribution::adaptive);
    bind_enum(module, "Strategy", Strategy::sequential);

    auto targets =
        bind_group<SparseFFTConfig>(module, "SparseFFTConfig", "What to look for.");
    auto gpu = bind_group<GpuConfig>(module, "GpuConfig", "How the devices compute.");
    auto memory = bind_group<GpuMemoryConfig>(
        module, "GpuMemoryConfig", "How a GPU's memory is used.");
    auto fft =
        bind_group<GpuFftConfig>(module, "GpuFftConfig", "How the transforms are run.");
    auto scheduler = bind_group<SchedulerMultiStreamOptions>(
        module, "SchedulerMultiStreamOptions", "How a device's work is queued.");
    auto whole = bind_group<MultiGPUConfig>(
        module,
        "MultiGPUConfig",
        "Every option: in its group, and also directly by its name.");

    whole.def(
        "validate",
        [](const MultiGPUConfig& config, py::handle fft_size) {
            validate(config, to_integer("fft_size", fft_size));
        },
        py::arg("fft_size"),
        "Raises ValueError unless a stream can have chunks of this size.");

    using Whole = MultiGPUConfig;
    whole.def_readwrite("base_config", &Whole::base_config)
        .def_readwrite("gpu", &Whole::gpu)
        .def_readwrite("fft", &Whole::fft)
        .def_readwrite("scheduler", &Whole::scheduler);
    gpu.def_readwrite("memory", &GpuConfig::memory);

    GroupBinder<SparseFFTConfig>(whole, targets, member_of<&Whole::base_config>)
        .option("sparsity", &SparseFFTConfig::sparsity)
        .option("algorithm", &SparseFFTConfig::algorithm)
        .option("min_snr_db", &SparseFFTConfig::min_snr_db)
        .option("min_burst", &SparseFFTConfig::min_burst)
        .option("max_drift_bins", &SparseFFTConfig::max_drift_bins)
        .option("dynamic_range_db", &SparseFFTConfig::dynamic_range_db);
    GroupBinder<GpuConfig>(whole, gpu, member_of<&Whole::gpu>)
        .option("backend", &GpuConfig::backend)
        .option("enable_double_precision", &GpuConfig::enable_double_precision)
        .option("random_seed", &GpuConfig::random_seed)
        .option("threads_per_block", &GpuConfig::threads_per_block)
        .option("use_fast_math", &GpuConfig::use_fast_math);
    GroupBinder<GpuMemoryConfig>(
        whole, memory, member_of<&Whole::gpu, &GpuConfig::memory>)
        .option("max_memory_mb", &GpuMemoryConfig::max_memory_mb)
        .option("pool_size_mb", &GpuMemoryConfig::pool_size_mb)
        .option("enable_coalescing", &GpuMemoryConfig::enable_coalescing)
        .option("use_unified_memory", &GpuMemoryConfig::use_unified_memory);
    GroupBinder<GpuFftConfig>(whole, fft, member_of<&Whole::fft>)
        .option("normalization", &GpuFftConfig::normalization)
        .option("tile_size", &GpuFftConfig::tile_size)
        .option("batch_size", &GpuFftConfig::batch_size)
        .option("use_shared_memory", &GpuFftConfig::use_shared_memory);
    GroupBinder<SchedulerMultiStreamOptions>(
        whole, scheduler, member_of<&Whole::scheduler>)
        .option("max_streams", &SchedulerMultiStreamOptions::max_streams)
        .option("max_tasks", &SchedulerMultiStreamOptions::max_tasks)
        .option("strategy", &SchedulerMultiStreamOptions::strategy);
    bind_flat(whole, "max_devices", member_of<&Whole::max_devices>);
    bind_flat(whole, "chunk_overlap", member_of<&Whole::chunk_overlap>);
    bind_flat(whole, "distribution", member_of<&Whole::distribution>);
    bind_flat(whole, "manual_ratios", member_of<&Whole::manual_ratios>);
    bind_flat(whole, "device_ids", member_of<&Whole::device_ids>);
    bind_flat(whole, "min_signal_size", member_of<&Whole::min_signal_size>);
    bind_flat(whole, "enable_load_balancing", member_of<&Whole::enable_load_balancing>);
    bind_flat(whole, "device_timeout_ms", member_of<&Whole::device_timeout_ms>);
}

} // namespace gr::sparsefft::python
