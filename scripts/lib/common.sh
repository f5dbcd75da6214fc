# shellcheck shell=bash
# The set-up shared by every script. Source it after setting `root` to the checkout.
# Runs on bash 3.2, which macOS ships. Standard output and the working directory are left alone.

: "${root:?set root before sourcing common.sh}"

say() {
    printf 'riposte: %s\n' "$*" >&2
}

die() {
    say "$@"
    exit 1
}

have() {
    command -v "$1" >/dev/null 2>&1
}

# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/machine.sh
. "$root/scripts/lib/machine.sh"
# shellcheck source=scripts/lib/cargo.sh
. "$root/scripts/lib/cargo.sh"
# shellcheck source=scripts/lib/mcp.sh
. "$root/scripts/lib/mcp.sh"

# set_up run|test|ci: installs what that purpose needs and prepares the build's environment.
set_up() {
    require_rust
    install_missing_packages "$1"
    configure_build
}
