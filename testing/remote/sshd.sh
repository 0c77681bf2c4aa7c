#!/bin/bash
# Remote devices behind an sshd that this test starts on loopback, with keys of its own.
# shellcheck source=testing/remote/common.sh
source "$(dirname "$0")/common.sh"

# To install Debian's package would start a server for the whole machine, so it is only unpacked. From
# Debian 13 it needs a library that nothing else brings.
unpack_sshd() {
    (cd "$scratch" && apt-cache depends openssh-server | grep -o 'libwtmpdb.*' | xargs apt-get download -qq openssh-server) &&
        printf '%s\0' "$scratch"/*.deb | xargs -0 -I {} dpkg -x {} "$build/sshd"
}

sshd=$(PATH=$PATH:/usr/sbin command -v sshd) || {
    sshd=$build/sshd/usr/sbin/sshd
    [[ -x $sshd ]] || unpack_sshd || exit
    export LD_LIBRARY_PATH
    LD_LIBRARY_PATH=$build/sshd/usr/lib/$(cc -print-multiarch)${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}
if ((EUID == 0)); then
    mkdir -p /run/sshd
    id sshd >/dev/null 2>&1 || useradd --system --no-create-home --shell /usr/sbin/nologin sshd
fi

# Each key has a command of its own, as a site would give its users their resource limits.
for key in host plain bare chatty stranger; do
    ssh-keygen -q -t ed25519 -N '' -f "$scratch/$key"
done
serve="OPENBLAS_NUM_THREADS=1 PATH=$build/bin:\$PATH; export OPENBLAS_NUM_THREADS"
cat >"$scratch/authorized" <<EOF
command="$serve; exec \$SSH_ORIGINAL_COMMAND" $(<"$scratch/plain.pub")
command="PATH=/nowhere; \$SSH_ORIGINAL_COMMAND" $(<"$scratch/bare.pub")
command="$serve; echo Welcome; hyla serve" $(<"$scratch/chatty.pub")
EOF

helpers=()
for program in session auth; do
    file=$build/sshd/usr/lib/openssh/sshd-$program
    [[ $sshd != "$build"/* || ! -x $file ]] || helpers+=(-o "Sshd${program}Path=$file")
done
for _ in {1..20}; do
    port=$((20000 + RANDOM % 10000))
    "$sshd" -f /dev/null -h "$scratch/host" -E "$scratch/sshd.log" -o "ListenAddress=127.0.0.1:$port" \
        -o "PidFile=$scratch/pid" -o "AuthorizedKeysFile=$scratch/authorized" -o StrictModes=no \
        -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no -o MaxSessions=100 \
        -o "SetEnv=HOME=$scratch" "${helpers[@]}"
    for _ in {1..50}; do [[ -s $scratch/pid ]] || sleep 0.1; done
    [[ -s $scratch/pid ]] && break
done
[[ -s $scratch/pid ]] || { cat "$scratch/sshd.log" && exit 1; }
trap 'ssh -q -F "$scratch/config" -O exit there; kill "$(<"$scratch/pid")"; rm -rf "$scratch"' EXIT

echo "[127.0.0.1]:$port $(<"$scratch/host.pub")" >"$scratch/known"
cat >"$scratch/config" <<EOF
HostName 127.0.0.1
Port $port
UserKnownHostsFile $scratch/known
IdentitiesOnly yes
BatchMode yes
Host there
    IdentityFile $scratch/plain
    ControlPath $scratch/master
Host bare chatty stranger
    IdentityFile $scratch/%n
EOF
export HYLA_REMOTE_SHELL="ssh -F $scratch/config"

info() {
    HYLA_DEVICES=$1 hyla info
}
check 0 'emu@there +Emulated device.*over a link of [0-9.]+ Gbit/s, with a round trip' info emu@there
check 1 'emu@stranger cannot be used: the login failed: .*Permission denied' info emu@stranger
check 1 'emu@bare cannot be used: hyla is not on the PATH there.*not found' info emu@bare
check 1 "emu@chatty cannot be used: a login script there prints text.*'Welcome'" info emu@chatty

# The rest share one login.
ssh -F "$scratch/config" -MNf there </dev/null >/dev/null 2>&1
check 0 'emu@there .* passed' env HYLA_DEVICES=emu@there hyla burn --seconds 0 --order 128
passes --devices emu@there --offload always --type "$(amount d s,d,c,z)"
LOGIN=$HYLA_REMOTE_SHELL links cuts

check_status
