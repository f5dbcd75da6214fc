# shellcheck shell=bash
# The MCP server that tests talk to: the protocol's own reference server for the time.

# crates/testkit looks for the launcher at the same path.
readonly MCP_SERVER_HOME=${XDG_CACHE_HOME:-$HOME/.cache}/riposte/mcp-server-time
readonly MCP_SERVER_PACKAGES='mcp-server-time==2026.10.19 mcp==2.4.1'

# Installs it into a folder of its own, unless this Python has that version there already.
provide_mcp_server() {
    local python wanted
    python=$(python3 -c 'import sys; sys.version_info >= (3, 10) and print(sys.executable)')
    [[ -n $python ]] || die "the tests' MCP server needs python3 to be 3.10 or later"
    wanted="$MCP_SERVER_PACKAGES for $("$python" --version) at $python"
    if [[ $(cat "$MCP_SERVER_HOME/installed" 2>/dev/null) == "$wanted" ]]; then return; fi

    say "installing $MCP_SERVER_PACKAGES into $MCP_SERVER_HOME"
    rm -rf "$MCP_SERVER_HOME"
    # shellcheck disable=SC2086 # One argument for each package.
    "$python" -m pip install --quiet --disable-pip-version-check --no-warn-conflicts --only-binary :all: \
        --target "$MCP_SERVER_HOME/packages" $MCP_SERVER_PACKAGES </dev/null >&2 ||
        die "cannot install the tests' MCP server; the reason is above"
    printf '#!/usr/bin/env bash\nPYTHONPATH=%q exec %q -m mcp_server_time "$@"\n' \
        "$MCP_SERVER_HOME/packages" "$python" >"$MCP_SERVER_HOME/run"
    chmod +x "$MCP_SERVER_HOME/run"
    printf '%s\n' "$wanted" >"$MCP_SERVER_HOME/installed"
}
