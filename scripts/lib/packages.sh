# shellcheck shell=bash
# System packages. Each need is probed by what it provides, so any way of installing it counts.

# A comma joins packages, and "-" means that the system has it or has no use for it.
# need       purpose  apt                          dnf                         pacman               brew
readonly PACKAGES='
c++          run      g++                          gcc-c++                     gcc                  -
make         run      make                         make                        make                 -
cmake        run      cmake                        cmake                       cmake                cmake
libclang     run      clang,libclang-dev           clang,clang-devel           clang                -
pkg-config   run      pkg-config                   pkgconf-pkg-config          pkgconf              pkgconf
alsa-headers run      libasound2-dev               alsa-lib-devel              alsa-lib             -
alsa-plugins run      libasound2-plugins           alsa-plugins-pulseaudio     alsa-plugins         -
ccache       run      ccache                       ccache                      ccache               ccache
espeak-ng    run      espeak-ng                    espeak-ng                   espeak-ng            espeak-ng
pip          run      python3,python3-pip          python3,python3-pip         python,python-pip    python
certificates run      ca-certificates              ca-certificates             ca-certificates      -
pulseaudio   test     pulseaudio                   pulseaudio                  pulseaudio           pulseaudio
pactl        test     pulseaudio-utils             pulseaudio-utils            libpulse             pulseaudio
sox          test     sox                          sox                         sox                  sox
sox-mp3      test     libsox-fmt-mp3               sox                         lame,libmad          sox
ffmpeg       test     ffmpeg                       ffmpeg-free                 ffmpeg               ffmpeg
pipewire     test     pipewire                     pipewire,pipewire-utils     pipewire             -
pw-pulse     test     pipewire-pulse               pipewire-pulseaudio         pipewire-pulse       -
wireplumber  test     wireplumber                  wireplumber                 wireplumber          -
dbus-daemon  test     dbus-daemon                  dbus-daemon                 dbus                 -
ip           test     iproute2                     iproute                     iproute2             -
strace       test     strace                       strace                      strace               -
shellcheck   ci       shellcheck                   ShellCheck                  shellcheck           shellcheck
'

# Riposte builds and runs without these, so failing to install them is only a warning.
readonly OPTIONAL_NEEDS=' ccache alsa-plugins '

any_exists() {
    local path
    for path in "$@"; do
        if [[ -e $path ]]; then return 0; fi
    done
    return 1
}

is_present() {
    case $OSTYPE:$1 in
    darwin*:alsa-* | darwin*:certificates) true ;;
    darwin*:pipewire | darwin*:pw-pulse | darwin*:wireplumber | darwin*:dbus-daemon) true ;;
    darwin*:ip | darwin*:strace) true ;;
    # Apple's tools are stubs until the command line tools are installed.
    darwin*:c++ | darwin*:make | darwin*:libclang) xcode-select -p >/dev/null 2>&1 ;;
    *:c++) have c++ || [[ -n ${CXX:-} ]] ;;
    *:libclang)
        [[ -n ${LIBCLANG_PATH:-} ]] || {
            have clang && any_exists /usr/lib*/libclang.so* /usr/lib*/llvm*/lib*/libclang.so*
        }
        ;;
    *:alsa-headers) pkg-config --exists alsa 2>/dev/null ;;
    *:alsa-plugins) any_exists /usr/lib*/{,*-linux-*/}alsa-lib/libasound_module_pcm_pulse.so ;;
    *:pw-pulse) have pipewire-pulse ;;
    *:pip) python3 -c 'import pip' 2>/dev/null ;;
    *:certificates)
        any_exists "${SSL_CERT_FILE:-}" /etc/ssl/certs/ca-{certificates,bundle}.crt /etc/ssl/cert.pem
        ;;
    *:sox-mp3) [[ $(sox --help 2>/dev/null) == *' mp3 '* ]] ;;
    *) have "$1" ;;
    esac
}

# missing_needs run|test|ci: prints one need a line. Each purpose includes those before it.
missing_needs() {
    local need purpose
    while read -r need purpose _; do
        case $1:$purpose in
        *:run | test:test | ci:test | ci:ci) is_present "$need" </dev/null || echo "$need" ;;
        esac
    done <<<"$PACKAGES"
}

package_manager() {
    local manager
    for manager in apt-get dnf pacman brew; do
        if have "$manager"; then
            echo "$manager"
            return
        fi
    done
}

# packages_for MANAGER NEED...: prints one package a line.
packages_for() {
    local manager=$1 need apt dnf pacman brew
    shift
    while read -r need _ apt dnf pacman brew; do
        if [[ " $* " != *" $need "* ]]; then continue; fi
        case $manager in
        apt-get) echo "$apt" ;;
        dnf) echo "$dnf" ;;
        pacman) echo "$pacman" ;;
        brew) echo "$brew" ;;
        esac
    done <<<"$PACKAGES" | tr , '\n' | sed '/^-$/d' | sort -u
}

as_root() {
    if [[ $(id -u) == 0 ]]; then
        "$@"
    elif have sudo; then
        sudo "$@"
    else
        say "there is no sudo here. Run this as root: $*"
        return 1
    fi
}

install_with() {
    local manager=$1
    shift
    case $manager in
    apt-get)
        # One unreachable repository fails the update, and need not stop the install.
        as_root apt-get update -qq || true
        # Never at the price of another package, such as the desktop's PipeWire.
        as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
            --no-remove -o DPkg::Lock::Timeout=120 "$@"
        ;;
    dnf) as_root dnf install -y "$@" ;;
    pacman) as_root pacman -S --needed --noconfirm "$@" ;;
    brew) brew install "$@" ;;
    esac
}

# install_missing_packages run|test|ci
install_missing_packages() {
    if [[ -n ${RIPOSTE_SKIP_PACKAGES:-} ]]; then return; fi
    local need package manager needs=() packages=() required=()
    for need in $(missing_needs "$1"); do needs+=("$need"); done
    if ((${#needs[@]} == 0)); then return; fi

    manager=$(package_manager)
    for package in $(packages_for "$manager" "${needs[@]}"); do packages+=("$package"); done
    if ((${#packages[@]} > 0)); then
        say "installing with $manager: ${packages[*]}"
        install_with "$manager" "${packages[@]}" </dev/null >&2 || say "$manager did not succeed"
    fi

    for need in $(missing_needs "$1"); do
        if [[ $OPTIONAL_NEEDS == *" $need "* ]]; then
            say "going on without $need"
        else
            required+=("$need")
        fi
    done
    if ((${#required[@]} > 0)); then
        if [[ $OSTYPE == darwin* ]]; then
            say "on macOS, run 'xcode-select --install' and install Homebrew first"
        fi
        die "still missing: ${required[*]}. Install them and try again," \
            "or set RIPOSTE_SKIP_PACKAGES=1 if you have them elsewhere."
    fi
}
