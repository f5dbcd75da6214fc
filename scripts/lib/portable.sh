# shellcheck shell=bash
# Building for every CPU of an architecture, amd64 or arm64, on a Debian machine of either.

: "${root:?set root before sourcing portable.sh}"

readonly PORTABLE_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/riposte/portable
# shellcheck disable=SC2034 # For the scripts.
PACKAGE_FOLDER=$(realpath -m "${RIPOSTE_PACKAGES:-$root/target/packages}")
# The newest that conda-forge has for both architectures, and Cargo.toml's rust-version.
readonly CONDA_RUST=1.94

# choose_architecture amd64|arm64: sets the names by which the other functions know it.
choose_architecture() {
    architecture=$1
    case $architecture in
    # SSE4.2; AVX2; AVX2 with VNNI; AVX-512; AVX-512 with VNNI.
    amd64) machine=x86_64 variants='sse42 haswell alderlake skylakex cascadelake' ;;
    # Pi 3 and 4; dot products and half floats, as on a Pi 5; SVE and matrix products too.
    arm64) machine=aarch64 variants='armv8.0_1 armv8.2_2 armv8.6_1' ;;
    *) die "there is no package for '$architecture'. Choose amd64 or arm64." ;;
    esac
    triplet=$machine-linux-gnu
    rust_target=$machine-unknown-linux-gnu
    foreign_root=$PORTABLE_CACHE/$architecture-libraries
    version=$(sed -n 's/^version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
    # shellcheck disable=SC2034 # For the scripts.
    deb=riposte_${version}_$architecture.deb tarball=riposte-$version-linux-$architecture.tar.gz
}

is_foreign() {
    [[ $architecture != "$(dpkg --print-architecture)" ]]
}

# require_debian_package COMMAND PACKAGE
require_debian_package() {
    have "$1" || [[ -n ${RIPOSTE_SKIP_PACKAGES:-} ]] || install_with apt-get "$2" </dev/null >&2 || true
    have "$1" || die "$1 is missing. Install $2 and try again."
}

# Unpacks the other architecture's ALSA into the cache, which spares dpkg a second architecture.
provide_foreign_libraries() {
    if [[ -e $foreign_root/usr/lib/$triplet/libasound.so ]]; then return; fi
    local work=$foreign_root.partial package
    say "fetching ALSA for $architecture"
    rm -rf "$work"
    mkdir -p "$work/lists/partial"
    local apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture"
        -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o Dir::State::status=/dev/null
        -o "APT::Sandbox::User=$(id -un)")
    "${apt[@]}" update >&2 || true
    (cd "$work" && "${apt[@]}" download libasound2-dev '?not(?virtual) (~n^libasound2$ | ~n^libasound2t64$)') >&2 ||
        die "apt's sources have no ALSA for $architecture. Build this package on such a machine."
    for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/tree"; done
    mv "$work/tree" "$foreign_root"
    rm -rf "$work"
}

# Puts a Rust that has the target's standard library first on the path.
provide_rust_target() {
    local prefix=$PORTABLE_CACHE/rust-for-$architecture
    if [[ -d $(cd "$root" && rustc --print target-libdir --target "$rust_target") ]]; then return; fi
    if [[ ! -x $prefix/bin/cargo ]]; then
        if have micromamba; then
            say "installing Rust for $architecture into $prefix"
            micromamba create -y -q -p "$prefix" -c conda-forge --no-deps \
                "rust=$CONDA_RUST" "rust-std-$(uname -m)-unknown-linux-gnu=$CONDA_RUST" \
                "rust-std-$rust_target=$CONDA_RUST" >&2 || die "micromamba could not install Rust"
        else
            (cd "$root" && rustup target add "$rust_target") >&2 ||
                die "Rust has no standard library for $rust_target. Install it, or micromamba."
            return
        fi
    fi
    PATH=$prefix/bin:$PATH
}

configure_cross_build() {
    require_debian_package "$triplet-g++" "g++-${triplet/_/-}"
    provide_foreign_libraries
    provide_rust_target
    local name=${rust_target//-/_}
    export "CARGO_TARGET_${name^^}_LINKER=$triplet-gcc"
    export "PKG_CONFIG_SYSROOT_DIR_$name=$foreign_root"
    export "PKG_CONFIG_LIBDIR_$name=$foreign_root/usr/lib/$triplet/pkgconfig"
    export "BINDGEN_EXTRA_CLANG_ARGS_$name=--sysroot=/usr/$triplet"
}

# Builds both programs, and sets `programs` and `libraries` to the folders that hold the results.
# It changes the environment for good, so call it in a subshell.
build_portable() {
    if is_foreign; then configure_cross_build; fi
    # A folder of its own: these flags and features would have a source build start again.
    export CARGO_TARGET_DIR=$PORTABLE_CACHE/$architecture
    # Any RUSTFLAGS replaces the checkout's target-cpu=native.
    unset CARGO_ENCODED_RUSTFLAGS
    # shellcheck disable=SC2016 # The loader expands $ORIGIN.
    export RUSTFLAGS='-C link-arg=-Wl,-rpath,$ORIGIN' CMAKE_INSTALL_RPATH='$ORIGIN'
    export CMAKE_PROJECT_INCLUDE=$root/packaging/cpu-variants.cmake RIPOSTE_CPU_VARIANTS=$variants
    # whisper.cpp has no plug-ins. On x86 it is built for AVX2, which Riposte checks before it starts it.
    export GGML_NATIVE=OFF GGML_SSE42=ON GGML_AVX=ON GGML_AVX2=ON GGML_BMI2=ON GGML_F16C=ON GGML_FMA=ON

    local messages
    claim_target_dir
    messages=$(cd "$root" && cargo build --release --locked --target "$rust_target" \
        --package riposte --package riposte-whisper --features riposte/portable \
        --message-format json-render-diagnostics </dev/null) || die "the build failed; the reason is above"
    # shellcheck disable=SC2034 # For the caller.
    programs=$CARGO_TARGET_DIR/$rust_target/release
    # shellcheck disable=SC2034
    libraries=$(sed -n 's|.*"out_dir":"\([^"]*/llama-cpp-sys-2-[^"]*\)".*|\1|p' <<<"$messages")
}

# Files that qemu shows in place of this machine's. ONNX Runtime for Arm crashes on an x86 /proc/cpuinfo.
provide_emulated_root() {
    local folder=$foreign_root/emulated number
    if [[ -d $folder ]]; then return; fi
    mkdir -p "$folder/proc"
    ln -s "/usr/$triplet"/lib* "$folder"
    if [[ $architecture != arm64 ]]; then return; fi
    for ((number = 0; number < $(nproc --all); number++)); do
        printf '%s\t: %s\n' processor "$number" Features 'fp asimd' 'CPU implementer' 0x41 \
            'CPU architecture' 8 'CPU variant' 0x0 'CPU part' 0xd08 'CPU revision' 3
        echo
    done >"$folder/proc/cpuinfo"
}

# emulate CPU PROGRAM [ARGUMENT...]: runs a program of the chosen architecture under qemu.
emulate() {
    local options=(-cpu "$1")
    shift
    require_debian_package "qemu-$machine" qemu-user
    if is_foreign; then
        provide_foreign_libraries
        provide_emulated_root
        options+=(-L "$foreign_root/emulated" -E "LD_LIBRARY_PATH=/usr/$triplet/lib:$foreign_root/usr/lib/$triplet")
    fi
    "qemu-$machine" "${options[@]}" "$@"
}
