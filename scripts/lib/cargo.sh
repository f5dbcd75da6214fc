# shellcheck shell=bash
# One cargo configuration for every script, because each variation would rebuild llama.cpp.

: "${root:?set root before sourcing cargo.sh}"

cargo_flags=(--release --workspace --locked)

require_rust() {
    # A shell opened before rustup was installed does not have it on its path yet.
    have cargo || PATH=$PATH:${CARGO_HOME:-$HOME/.cargo}/bin
    have cargo || die "Rust is not installed. Get it from https://rustup.rs and try again."
}

configure_build() {
    local gpu
    CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/riposte/target}
    if [[ $CARGO_TARGET_DIR != /* ]]; then CARGO_TARGET_DIR=$PWD/$CARGO_TARGET_DIR; fi
    export CARGO_TARGET_DIR

    if have ccache; then
        export CMAKE_C_COMPILER_LAUNCHER=${CMAKE_C_COMPILER_LAUNCHER-ccache}
        export CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER-ccache}
    fi

    # RUSTFLAGS, even when empty, replaces the flags in .cargo/config.toml.
    if [[ -n ${RUSTFLAGS+set} && $RUSTFLAGS != *target-cpu* ]]; then
        export RUSTFLAGS="${RUSTFLAGS:+$RUSTFLAGS }-C target-cpu=native"
    fi

    # NVIDIA's installers leave nvcc off the path.
    if ! have nvcc && [[ -x /usr/local/cuda/bin/nvcc ]]; then PATH=$PATH:/usr/local/cuda/bin; fi
    gpu=$(choose_gpu) || exit
    if [[ $gpu != none ]]; then
        say "using $gpu (RIPOSTE_GPU=none builds for the CPU alone)"
        cargo_flags+=(--features "riposte/$gpu,riposte-whisper/$gpu")
    fi

    export CARGO_BUILD_JOBS=${CARGO_BUILD_JOBS:-$(build_jobs "$gpu")}
    export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$CARGO_BUILD_JOBS}
}

# Checkouts share the target folder, and cargo tells their sources apart only by modification
# time. On a change of checkout, forget Riposte's own crates and keep their dependencies.
claim_target_dir() {
    local owner=$CARGO_TARGET_DIR/riposte-checkout
    if [[ $(cat "$owner" 2>/dev/null) != "$root" ]]; then
        mkdir -p "$CARGO_TARGET_DIR"
        rm -rf "$CARGO_TARGET_DIR"/{,*/}release/.fingerprint/riposte-*
        printf '%s\n' "$root" >"$owner"
    fi
}

# cargo_workspace VERB [ARGUMENT...]
# Runs in the checkout, where cargo finds its toolchain and configuration.
cargo_workspace() {
    local verb=$1
    shift
    claim_target_dir
    (cd "$root" && cargo "$verb" "${cargo_flags[@]}" "$@")
}

riposte_path() {
    echo "$CARGO_TARGET_DIR/release/riposte"
}

build() {
    if [[ ! -x $(riposte_path) ]]; then
        say "the first build compiles llama.cpp and whisper.cpp, and takes minutes" \
            "(jobs: $CARGO_BUILD_JOBS)"
    fi
    cargo_workspace build </dev/null >&2 || die "the build failed; the reason is above"
}
