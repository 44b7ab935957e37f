#!/usr/bin/busybox sh
# The guest's first process. It runs the words in /command, and says how that ended.
export PATH=/usr/sbin:/usr/bin SKEIN_CACHE=/run/skein

busybox mount -t proc proc /proc &&
	busybox mount -t sysfs sysfs /sys &&
	busybox mount -t devtmpfs devtmpfs /dev &&
	busybox mkdir $SKEIN_CACHE &&
	busybox ln -s /usr/sbin $SKEIN_CACHE/bin &&
	modprobe tun && # there is no udev to make /dev/net/tun beforehand
	busybox uname -sr &&
	busybox xargs -0 -a /command busybox env
printf '\nguest: exit status %d\n' $?

# If this ended, the kernel would panic before the console was flushed.
read -r _
