#!/busybox sh
# shellcheck shell=dash
# A guest's first process. It mounts Debian's files and the project's, then runs the script that
# the host sends, with the host's standard streams. If it fails, the kernel panics and QEMU ends.
set -eu

if [ "${1-}" != --in-root ]; then
    /busybox mkdir -p /bin /dev /root
    /busybox --install -s /bin
    mount -t devtmpfs none /dev
    for module in /modules/*; do
        insmod "$module"
    done
    mount -t ext4 -o noatime,noinit_itable /dev/vda /root
    mount --move /dev /root/dev
    cp /init /busybox /root
    exec switch_root /root /init --in-root
fi

mkdir -p /proc /sys /dev/pts /dev/shm /dev/ports /tmp /run /root /project
mount -t proc none /proc
mount -t sysfs none /sys
mount -t tracefs none /sys/kernel/tracing
mount -t devpts none /dev/pts
mount -t tmpfs none /dev/shm
mount -t tmpfs none /run
mount -t tmpfs none /tmp
mount -t ext4 -o noatime,noinit_itable /dev/vdb /project
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr
chmod a+rx /root # the project may be under it
ip link set lo up
# Debian's 3 shuts out ordinary users altogether. Tests of that refusal set it again.
echo 2 >/proc/sys/kernel/perf_event_paranoid

for port in /sys/class/virtio-ports/*; do
    until read -r name <"$port/name"; do sleep 0.01; done
    ln -s "../${port##*/}" "/dev/ports/$name"
done

exec 3<>/dev/ports/control
read -r script <&3
status=0
setsid /bin/sh -c "$(echo "$script" | base64 -d)" \
    </dev/ports/stdin >/dev/ports/stdout 2>/dev/ports/stderr 3>&- || status=$?
echo "$status" >&3
# The host ends the machine, once it has all the output.
read -r _ <&3
