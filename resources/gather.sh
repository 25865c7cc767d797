# Prints a cluster host's logs and state. It only reads, and makes no file.
# Arguments: token=HEX seconds=N lines=N|all whole=N|all boots=this|all inspect=yes|no unit=UNIT...
# A notice is the byte 036, the token, a space and one line. These are the notices:
#   begin gzip|plain UID
#   file PATH             the content follows, packed by itself, up to the next notice
#   end STATUS WORDS      STATUS is 0 if the file is whole
#   omit WHAT
#   done

LOG_SECONDS=1800 # a log waits for a slow link; the reader notices a stall much sooner
MOST_CONTAINERS=300
MOST_FAILED_UNITS=40

has() { command -v "$1" >/dev/null; }

# within SECONDS COMMAND...: 124 or 137 if time ran out.
within() {
    if has timeout; then timeout -k 1 "$@"; else shift; "$@"; fi
}

notice() { printf '\036%s %s\n' "$token" "$*"; }

pack() { if [ "$packing" = gzip ]; then gzip -1; else cat; fi; }

# send PATH FUNCTION ARGUMENTS...
send() {
    case $1 in
        *[!A-Za-z0-9@._/-]*) notice file "$(printf %s "$1" | tr -c 'A-Za-z0-9@._/-' _)" ;;
        *) notice file "$1" ;;
    esac
    shift
    said=$({ { "$@" 2>&3 3>&- 4>&- </dev/null; echo "$?" >&3; } | pack >&4; } 3>&1)
    status=${said##*"$NEWLINE"}
    said=${said%"$status"}
    said=${said%"$NEWLINE"}
    said=${said##*"$NEWLINE"}
    [ "${#said}" -le 1000 ] || said=
    notice end "$status" "$said"
}

# A tool's complaint is its answer, so only running out of time is a failure.
answer() {
    within "$@" 2>&1
    case $? in 124 | 137) return 124 ;; esac
}

# state PATH COMMAND...
state() {
    path=$1; shift
    ! has "$1" || send "$path" answer "$seconds" "$@"
}

# copy PATH FILE LINES. A link could lead to a key.
copy() {
    [ -f "$2" ] && [ ! -L "$2" ] || return 0
    if [ "$3" = all ]; then
        send "$1" within "$LOG_SECONDS" cat "$2"
    else
        send "$1" within "$LOG_SECONDS" tail -n "$3" "$2"
    fi
}

# journal PATH LINES BOOTS OPTIONS...
journal() {
    has journalctl || return 0
    path=$1 last=$2 which=$3; shift 3
    [ "$last" = all ] || set -- -n "$last" "$@"
    [ "$which" = all ] || set -- -b "$@"
    send "$path" within "$LOG_SECONDS" journalctl --no-pager --utc "$@"
}

unit_journals() {
    for unit in $units; do
        case $unit in
            # These do their work before a node's first reboot.
            machine-config-daemon-* | pivot) journal "journals/$unit.log" "$lines" all -u "$unit" ;;
            *) journal "journals/$unit.log" "$lines" "$boots" -u "$unit" ;;
        esac
    done
}

records() {
    for file in /var/log/openshift/*.json; do copy "services/${file##*/}" "$file" all; done
    for file in /opt/openshift/*.done /opt/openshift/.*.done; do
        [ ! -f "$file" ] || send "rendered-assets/openshift/${file##*/}" true
    done
}

network() {
    state network/ip-addr.txt ip addr
    state network/ip-route.txt ip route
    state network/ip-route-6.txt ip -6 route
    state network/hostname.txt uname -n
    if has ss; then state network/netstat.txt ss -tuanp; else state network/netstat.txt netstat -tuanp; fi
    state network/resolv.conf cat /etc/resolv.conf
}

# Never a connection's profile or key file: they can hold its secrets.
network_manager() {
    state network/nmcli-general.txt nmcli general status
    state network/nmcli-devices.txt nmcli device show
    state network/nmcli-connections.txt nmcli connection show
}

# settings FILE...: each file's lines without its comments, where people leave passwords.
settings() {
    for file; do
        [ -f "$file" ] && [ ! -L "$file" ] || continue
        echo "# $file"
        awk '!/^[ \t]*([#;!%]|$)/ { sub(/[ \t]+#.*/, ""); print }' "$file" 2>&1
    done
    return 0
}

# proxy_variables TITLE: prints only the proxy variables in its input, without their logins.
# A value that is not plainly an address after that is withheld whole.
proxy_variables() {
    title=$1 awk -v quote="'" '
        function shown(name, value,    scheme, login) {
            sub("^[$]?[\\\\\"" quote "]+", "", value)
            if (match(value, /^[A-Za-z0-9]+:\/\//)) {
                scheme = substr(value, 1, RLENGTH); value = substr(value, RLENGTH + 1)
            }
            # Another variable may follow, or this may be the middle of a password.
            if (match(value, "[ \t;]+[\"" quote "]?[A-Za-z_][A-Za-z0-9_]*=")) {
                if (substr(value, RSTART) ~ /@/) return "[redacted]"
                value = substr(value, 1, RSTART - 1)
            }
            if (sub(/.*@/, "", value)) login = "[redacted]@"
            sub("([\"" quote ";\r]|[ \t]+(#|\\\\|$)).*", "", value)
            if (tolower(name) == "no_proxy=") plain = "^[][A-Za-z0-9.,:/*_ -]*$"
            else plain = "^([A-Za-z0-9._-]*|\\[[0-9A-Fa-f:.]+\\])(:[0-9]+)?/?$"
            if (value ~ plain || value ~ /^[$][{]?[A-Za-z]+_(PROXY|proxy)[}]?$/) return scheme login value
            return "[redacted]"
        }
        function next_name() { return match(tolower(rest), /(https?|all|no)_proxy=/) }
        !/^[ \t]*[#;]/ {
            for (rest = $0; next_name(); ) {
                name = substr(rest, RSTART, RLENGTH); rest = substr(rest, RSTART + RLENGTH)
                value = next_name() ? substr(rest, 1, RSTART - 1) : rest
                if (!titled++) print "# " ENVIRON["title"]
                print name shown(name, value)
            }
        }'
}

proxy_settings() {
    if variables=$(within "$seconds" systemctl show-environment); then
        printf '%s\n' "$variables" | proxy_variables 'systemctl show-environment'
    else
        echo '# systemctl show-environment gave no answer'
    fi
    for file in /etc/mco/proxy.env /etc/environment /etc/profile.d/*.sh /etc/systemd/system.conf \
        /etc/systemd/system.conf.d/*.conf /etc/systemd/system/*.d/*.conf; do
        [ ! -f "$file" ] || [ ! -r "$file" ] || proxy_variables "$file" <"$file"
    done
    return 0
}

# Remote file systems and name lookups are left out, since either can hang.
system() {
    state system/date.txt date -u
    state system/chrony-tracking.txt chronyc -n tracking
    state system/chrony-sources.txt chronyc -n sources -v
    state system/disk-space.txt df -lhT
    state system/disk-inodes.txt df -li
    state system/disks.txt lsblk
    has awk || return 0
    send system/chrony-conf.txt settings /etc/chrony.conf /etc/chrony.d/*.conf /run/chrony-dhcp/*.sources
    send system/registries-conf.txt settings /etc/containers/registries.conf /etc/containers/registries.conf.d/*.conf
    send system/proxy.txt proxy_settings
}

failed_units() {
    state failed-units.txt systemctl list-units --state=failed --no-pager
    within "$seconds" systemctl list-units --state=failed --no-legend --plain --no-pager | {
        left=$MOST_FAILED_UNITS
        while read -r unit rest; do
            case $unit in *.*) ;; *) unit=${rest%% *} ;; esac # after a bullet
            [ "$((left -= 1))" -ge 0 ] || { notice omit "failed units after the first $MOST_FAILED_UNITS"; break; }
            state "unit-status/$unit.txt" systemctl status --full --no-pager -- "$unit"
            # Its whole journal is not read a second time.
            case "$units " in *" ${unit%.service} "*) last=1000 ;; *) last=$lines ;; esac
            journal "unit-status/$unit.log" "$last" "$boots" --unit="$unit"
        done
    }
}

# container_logs FOLDER TOOL: reads lines of ID NAME.
container_logs() {
    left=$MOST_CONTAINERS tail=
    [ "$lines" = all ] || tail=--tail=$lines
    while read -r id name; do
        case $id in '' | *[!0-9a-f]*) continue ;; esac
        [ "$((left -= 1))" -ge 0 ] || { notice omit "$1 after the first $MOST_CONTAINERS"; break; }
        send "$1/$name-$id.log" answer "$LOG_SECONDS" "$2" logs $tail "$id"
        [ "$inspect" = no ] || state "$1/$name-$id.inspect" "$2" inspect "$id"
    done
}

# The kubelet's own files, for when CRI-O does not answer.
pod_log_files() {
    left=$MOST_CONTAINERS
    for file in /var/log/pods/*/*/*.log; do
        [ "$((left -= 1))" -ge 0 ] || { notice omit "containers after the first $MOST_CONTAINERS"; break; }
        folder=${file%/*}
        pod=${folder%/*}
        copy "containers/${folder##*/}-${pod##*_}-${file##*/}" "$file" "$lines"
    done
}

containers() {
    if listed=$(within "$seconds" crictl ps -a); then
        [ -z "$listed" ] || send containers/list.txt printf '%s\n' "$listed"
        # A date of several words precedes the state, and the name follows it.
        printf '%s\n' "$listed" | awk '{
            for (n = 2; n < NF; n++) if ($n ~ /^(Running|Exited|Created|Unknown)$/) {
                print $1, $(n + 1); break
            }
        }' | container_logs containers crictl
    else
        state containers/list.txt crictl ps -a
        pod_log_files
    fi
    for file in /var/log/bootstrap-control-plane/*.log; do
        case ${file##*/} in *audit*) continue ;; esac
        copy "containers/bootstrap-control-plane/${file##*/}" "$file" "$lines"
    done
}

# For anybody but root, podman would set up a store in the home folder.
pods() {
    [ "$uid" = 0 ] || return 0
    if listed=$(within "$seconds" podman ps -a --format '{{.ID}} {{.Names}}'); then
        printf '%s\n' "$listed" | container_logs pods podman
    else
        state pods/list.txt podman ps -a
    fi
}

main() {
    export LC_ALL=C PATH="$PATH:/usr/local/bin:/usr/sbin:/sbin"
    NEWLINE='
'
    units= packing=plain uid=$(id -u)
    for argument; do
        value=${argument#*=}
        case $argument in
            token=*) token=$value ;;
            seconds=*) seconds=$value ;;
            lines=*) lines=$value ;;
            whole=*) whole=$value ;;
            boots=*) boots=$value ;;
            inspect=*) inspect=$value ;;
            unit=*) units="$units $value" ;;
        esac
    done
    ! has gzip || packing=gzip
    notice begin "$packing" "$uid"
    # What explains most comes first, in case the host does not last.
    records
    network
    unit_journals
    failed_units
    network_manager
    system
    journal journals/journal.log.gz "$whole" "$boots" -o with-unit
    containers
    pods
    state rpm-ostree/status rpm-ostree status
    state rpm-ostree/history rpm-ostree ex history
    notice done
}

main "$@" </dev/null 2>/dev/null 4>&1
