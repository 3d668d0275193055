#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
#   btf.sh KERNEL_DIR MODULE.ko   give the module BTF, if kbuild did not
#
# That takes the kernel's own BTF, which Debian's headers have only after 6.1.
set -euo pipefail

kernel=$1 module=$2
grep -qx CONFIG_DEBUG_INFO_BTF=y "$kernel/headers/.config" || exit 0
[[ $(readelf -S "$module") != *' .BTF '* ]] || exit 0

# header OFFSET TYPE: a field of the x86 boot protocol
header() {
	od -An -j $(($1)) -N "${2#u}" -t "$2" "$kernel/vmlinuz"
}

if [ ! -e "$kernel/btf" ]; then
	start=$((($(header 0x1f1 u1) + 1) * 512 + $(header 0x248 u4)))
	dd if="$kernel/vmlinuz" iflag=skip_bytes,count_bytes bs=1M status=none skip=$start \
		count=$(($(header 0x24c u4) - 4)) | xz -d > "$kernel/vmlinux"
	objcopy -O binary -j .BTF "$kernel/vmlinux" "$kernel/btf"
	rm "$kernel/vmlinux"
fi
LLVM_OBJCOPY=objcopy pahole -J --btf_base "$kernel/btf" "$module"
