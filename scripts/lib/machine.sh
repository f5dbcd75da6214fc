# shellcheck shell=bash
# What this machine can build for, and how hard it can be driven.

# Allowances for one compiler process, in MiB. nvcc needs more for ggml's kernels.
readonly MIB_PER_JOB=1500
readonly MIB_PER_CUDA_JOB=3000

# Memory to be had without swapping, or the container's limit if that is lower.
memory_mib() {
    local bytes file limit
    if [[ $OSTYPE == darwin* ]]; then
        bytes=$(sysctl -n hw.memsize)
    elif [[ $(cat /proc/meminfo 2>/dev/null) =~ MemAvailable:\ +([0-9]+) ]]; then
        bytes=$((BASH_REMATCH[1] * 1024))
    else
        bytes=$(($(getconf _PHYS_PAGES) * $(getconf PAGESIZE)))
    fi
    for file in /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes; do
        limit=$(cat "$file" 2>/dev/null) || continue
        if [[ $limit =~ ^[0-9]+$ ]] && ((limit < bytes)); then bytes=$limit; fi
    done
    echo $((bytes / 1024 / 1024))
}

core_count() {
    # nproc would otherwise report OMP_NUM_THREADS.
    OMP_NUM_THREADS='' nproc 2>/dev/null || getconf _NPROCESSORS_ONLN
}

# build_jobs GPU
build_jobs() {
    local cores jobs per_job=$MIB_PER_JOB
    if [[ $1 == cuda ]]; then per_job=$MIB_PER_CUDA_JOB; fi
    cores=$(core_count)
    jobs=$(($(memory_mib) / per_job))
    echo $((jobs < 1 ? 1 : jobs > cores ? cores : jobs))
}

# A CUDA build does not start without the driver, so the toolkit alone is not enough.
can_use_cuda() {
    have nvcc && [[ $(nvidia-smi -L 2>/dev/null) == GPU* ]]
}

# Mesa offers a software device on any machine, which is slower than ggml's own CPU code.
can_use_vulkan() {
    have glslc &&
        { [[ -n ${VULKAN_SDK:-} ]] || pkg-config --exists vulkan 2>/dev/null; } &&
        [[ $(vulkaninfo --summary 2>/dev/null) =~ (DISCRETE|INTEGRATED)_GPU ]]
}

# Prints cuda, metal, vulkan or none.
choose_gpu() {
    case ${RIPOSTE_GPU:-auto} in
    cuda | metal | vulkan | none) echo "$RIPOSTE_GPU" ;;
    auto)
        if [[ $OSTYPE == darwin* ]]; then
            echo metal
        elif can_use_cuda; then
            echo cuda
        elif can_use_vulkan; then
            echo vulkan
        else
            echo none
        fi
        ;;
    *) die "RIPOSTE_GPU is '$RIPOSTE_GPU'. Set it to auto, none, cuda, metal or vulkan." ;;
    esac
}
