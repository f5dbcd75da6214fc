# shellcheck shell=bash
# An emulated PC, and a Debian for it of this machine's release. Source it after portable.sh.

readonly GUEST_CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/riposte/machine
# What Raspberry Pi OS Lite has that matters here, what docs/install.md asks of a machine with no
# network, and the agent that takes the test's commands.
readonly GUEST_PACKAGES=linux-image-amd64,systemd-sysv,udev,dbus,sudo,procps,alsa-utils,tzdata,espeak-ng,qemu-guest-agent

# Sets `qemu` to a command. Debian's package refuses to sit beside a qemu-utils of another version,
# so it is unpacked into the cache, with whichever of its libraries this machine lacks.
provide_qemu() {
    local tree=$GUEST_CACHE/qemu work=$GUEST_CACHE/qemu.partial package libraries
    qemu=(qemu-system-x86_64)
    if have "${qemu[0]}"; then return; fi
    if [[ ! -d $tree ]]; then
        say "unpacking qemu into $tree"
        rm -rf "$work"
        mkdir -p "$work/partial"
        apt-get -qq install --download-only --no-install-recommends -o "Dir::Cache::Archives=$work" \
            -o Debug::NoLocking=true -o "APT::Sandbox::User=$(id -un)" qemu-system-x86 </dev/null >&2 ||
            die "cannot fetch qemu-system-x86. Run 'apt-get update', or install it."
        for package in "$work"/*.deb; do dpkg-deb --extract "$package" "$work/tree"; done
        mv "$work/tree" "$tree"
        rm -rf "$work"
    fi
    libraries=lib/$(uname -m)-linux-gnu
    # shellcheck disable=SC2034 # For the script.
    qemu=(env "LD_LIBRARY_PATH=$tree/usr/$libraries:$tree/$libraries" "QEMU_MODULE_DIR=$tree/usr/$libraries/qemu"
        "$tree/usr/bin/qemu-system-x86_64" -L "$tree/usr/share/qemu" -L "$tree/usr/share/seabios")
}

# build_guest FOLDER RELEASE: writes vmlinuz, initrd.img and root.img, and has one user, `pi`.
build_guest() {
    local sources
    # shellcheck disable=SC2016 # apt expands these.
    sources=$(apt-get indextargets --format 'deb $(REPO_URI) $(RELEASE) main' \
        'Origin: Debian' 'Component: main' 'Identifier: Packages' | sort -u)
    [[ -n $sources ]] || die "apt knows no source of Debian's packages. Run 'apt-get update'."
    # shellcheck disable=SC2016 # mmdebstrap gives each hook the tree as $1.
    as_root mmdebstrap --quiet --variant=apt --architectures=amd64 --include="$GUEST_PACKAGES" \
        --essential-hook='mkdir -p "$1/etc/initramfs-tools/conf.d"' \
        --essential-hook='echo MODULES=list >"$1/etc/initramfs-tools/conf.d/small"' \
        --essential-hook='mkdir -p "$1/usr/share/initramfs-tools/modules.d"' \
        --essential-hook='printf "%s\n" virtio_pci virtio_blk ext4 >"$1/usr/share/initramfs-tools/modules.d/disk"' \
        --customize-hook='chroot "$1" useradd --create-home --shell /bin/bash --groups audio pi' \
        --customize-hook='chmod 700 "$1/home/pi"' \
        --customize-hook='echo "pi ALL=(ALL) NOPASSWD: ALL" >"$1/etc/sudoers.d/pi"' \
        --customize-hook='echo raspberrypi >"$1/etc/hostname"' \
        --customize-hook='echo "127.0.0.1 localhost raspberrypi" >"$1/etc/hosts"' \
        --customize-hook='rm -f "$1/etc/resolv.conf"' \
        "$2" "$1/tree" - <<<"$sources" >&2 || die "cannot build the guest; the reason is above"
    cat "$1"/tree/boot/vmlinuz-* >"$1/vmlinuz"
    as_root cat "$1"/tree/boot/initrd.img-* >"$1/initrd.img"
    truncate --size 4G "$1/root.img"
    as_root mke2fs -q -t ext4 -d "$1/tree" "$1/root.img"
    as_root rm -rf --one-file-system "$1/tree"
}

# Sets `guest` to the folder that build_guest has filled, building it again if its recipe has changed.
provide_guest() {
    local release recipe
    # shellcheck source=/dev/null
    release=$(. /etc/os-release && echo "$VERSION_CODENAME")
    recipe="$release $GUEST_PACKAGES $(declare -f build_guest)"
    guest=$GUEST_CACHE/debian
    if [[ $(cat "$guest/recipe" 2>/dev/null) == "$recipe" ]]; then return; fi
    require_debian_package mmdebstrap mmdebstrap
    say "building Debian $release in $guest"
    as_root rm -rf --one-file-system "$guest"
    mkdir -p "$guest"
    build_guest "$guest" "$release"
    printf '%s\n' "$recipe" >"$guest/recipe"
}
