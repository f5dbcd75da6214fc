#!/bin/sh
# A hotkey for a daemon that was started with `riposte run --set mode=push-to-talk`.
#
# Hold to talk, in sway or i3 (leave out --no-repeat in i3):
#     bindsym --no-repeat F9 exec push-to-talk.sh down
#     bindsym --release F9 exec push-to-talk.sh up
# GNOME, KDE and macOS report only the press, so bind `push-to-talk.sh toggle` there: it listens
# until you pause, or silences a reply.
set -eu

case ${1:-} in
down) exec riposte ctl listen --hold ;;
up) exec riposte ctl listen --release ;;
toggle)
    case $(riposte ctl status --json) in
    *'"state":"speaking"'*) exec riposte ctl stop ;;
    *) exec riposte ctl listen ;;
    esac
    ;;
*)
    echo "usage: $0 down|up|toggle" >&2
    exit 2
    ;;
esac
