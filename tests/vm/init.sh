#!/bin/sh
# PID 1 of a guest. For each line on the console it runs /host/command, and then prints the exit status.
/bin/busybox --install -s /bin
export PATH=/usr/local/bin:/usr/bin:/bin HOME=/root TERM=xterm

mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/pts
mount -t devpts devpts /dev/pts
mount -t tracefs tracefs /sys/kernel/tracing
mount -t cgroup2 cgroup2 /sys/fs/cgroup
mount -t tmpfs tmpfs /tmp
echo root:x:0:0::/root:/bin/sh >/etc/passwd
echo nobody:x:65534:65534::/tmp:/bin/sh >>/etc/passwd
echo nogroup:x:65534: >/etc/group

while read -r module; do
	insmod "/modules/$module.ko" || exit
done </modules/boot-order
mount -t 9p -o trans=virtio,msize=512000 host /host || exit

echo "GUEST STATUS 0"
while read -r _; do
	cp /host/command /tmp/command
	(cd /tmp && sh -e /tmp/command) </dev/null >/tmp/stdout 2>/tmp/stderr
	status=$?
	cp /tmp/stdout /tmp/stderr /host
	rm /tmp/stdout /tmp/stderr
	echo "GUEST STATUS $status"
done
