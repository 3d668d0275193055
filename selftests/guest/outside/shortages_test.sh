#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# The gallery of shortages of memory, and the accounts against the guest's own /proc.

# shellcheck source=selftests/guest/outside/gallery.sh
. "$KTRACE_TOP/selftests/guest/outside/gallery.sh"

# A guest with KASAN gets twice the memory that is asked for. Of this it has as much left as others.
is_built_with KASAN && RAM=208 GIVEN=416 || RAM=256 GIVEN=256
PAGE_KIB=4
# The console's buffers and the kernel's reserves grow with the pages.
! is_built_with ARM64_16K_PAGES || RAM=320 GIVEN=320 PAGE_KIB=16

# runs_short KERNEL qemu|kdump COMMANDS [OPTION...]: as 'dies'.
runs_short() {
	local memory=()

	[ "$2" = kdump ] || memory=(-m "$RAM")
	picture=${FUNCNAME[1]} dies "$1" "$2" "set_the_stage; $3" "${memory[@]}" "${@:4}"
}

# shortage CONFIDENCE REGEX...: as 'verdict', and the innocent process is not in the title.
shortage() {
	verdict oom "$@"
	no_line postgres title
}

test_a_slab_cache_leaks() {
	runs_short 6.1 kdump 'leak frame 1000'
	shortage likely 'Out of memory; the largest part is in the slab cache port_frames' '[0-9]{5,6} objects'
}

test_kmalloc_leaks_and_nothing_can_be_killed() {
	runs_short 6.12-arm64 qemu 'echo 0 > /proc/sys/vm/panic_on_oom
		for file in /proc/[0-9]*/oom_score_adj; do echo -1000 > "$file"; done; leak kmalloc 1000'
	shortage likely 'slab cache kmalloc-512' 'no process was left' 'out of tree are: .*ktrace_leaks'
}

test_large_kmalloc_leaks() {
	runs_short newest qemu 'leak large 1000'
	shortage likely 'large kmalloc\(\)'
}

test_vmalloc_leaks() {
	runs_short newest qemu 'leak ring 1000'
	shortage likely 'vmalloc\(\) from leak_ring \[ktrace_leaks\]'
}

test_pages_leak() {
	runs_short 6.12 qemu 'leak page 90; as cron hog backup 30; leak page 1000'
	shortage likely 'pages that no counter claims' 'page allocator'
}

test_a_file_in_tmpfs() {
	runs_short 6.12 kdump 'cat /dev/zero > /run/scratch/core.1'
	shortage likely 'tmpfs file system at /run/scratch' '/run/scratch/core.1, with [0-9]{3} MiB'
}

test_a_deleted_file_that_is_still_open() {
	runs_short 6.1 qemu 'as logger eval "exec 7> /run/scratch/log; rm /run/scratch/log; cat /dev/zero >&7; :"'
	shortage likely '/run/scratch/log' 'deleted, but open in logger:[0-9]+'
}

test_many_small_processes() {
	runs_short 6.12 qemu 'hog php-fpm 1 400'
	shortage likely 'processes named php-fpm' 'There are [0-9]{2,3} of them'
}

test_pipes_that_nobody_reads() {
	runs_short 6.12 qemu fill_pipes
	shortage likely 'the pipes of spooler'
}

test_a_pool_of_huge_pages() {
	runs_short 6.1 qemu 'echo 45 > /proc/sys/vm/nr_hugepages; for name in a b c d e; do hog $name 20; done' \
		-a default_hugepagesz=2M
	shortage likely 'pool of huge pages' nr_hugepages
}

test_a_balloon() {
	runs_short 6.12 qemu 'load_modules virtio_balloon; ask_host monitor balloon '$((GIVEN - 106))'; sleep 3
		for name in a b c d e; do hog $name 20; done' --qemu -device --qemu virtio-balloon-pci
	shortage likely 'in the balloon' hypervisor
}

test_a_cgroup_at_the_limit_of_its_parent() {
	runs_short newest qemu 'make_cgroups; echo 32M > /sys/fs/cgroup/shop/memory.max
		(join shop/web; hog nginx 24; hog cron 16)'
	shortage certain 'A cgroup is at its memory limit' 'limit of /shop is 32 MiB.* the process nginx' \
		'cron:[0-9]+ was the last to ask'
}

test_a_kill_that_the_machine_outlives() {
	runs_short 6.1 qemu 'echo 0 > /proc/sys/vm/panic_on_oom; hog java 1000; echo c > /proc/sysrq-trigger'
	shortage likely 'is in the process java' 'OOM killer chose java' 'by hand'
}

test_one_numa_node() {
	local large=384M

	! is_built_with KASAN || large=896M
	runs_short 6.12 qemu 'mount -t cgroup2 none /sys/fs/cgroup; cd /sys/fs/cgroup; mkdir pinned
		echo +cpuset > cgroup.subtree_control; echo 1 > pinned/cpuset.mems; (join pinned; hog solver 1000)' \
		-m 512 --qemu -object --qemu "memory-backend-ram,id=a,size=$large" --qemu -numa --qemu node,memdev=a \
		--qemu -object --qemu memory-backend-ram,id=b,size=128M --qemu -numa --qemu node,memdev=b
	shortage likely 'one NUMA node only' 'of node 1' solver
}

test_one_zone() {
	[ -n "${SHARE-}" ] || need_x86 'so small a zone'
	runs_short 6.12 qemu 'leak dma 100; echo c > /proc/sysrq-trigger'
	shortage likely 'in the zone DMA only' leak_dma
}

test_fragmentation() {
	runs_short 6.1 qemu 'leak fragments 1; echo c > /proc/sysrq-trigger'
	shortage likely 'Fragmentation: an allocation of order 8 failed in leak_fragments'
}

test_thrashing_with_no_kill() {
	# MemAvailable counts the pages of CMA, which no slab can have.
	runs_short newest qemu 'leak_nearly_all; echo c > /proc/sysrq-trigger' -a cma=0
	shortage likely 'nearly used up; the largest part is in the slab cache port_frames'
}

# Each figure is within 2% of the RAM of the guest's own.
test_the_figures() {
	runs_short "${1-6.1}" qemu save_figures
	verdict unknown unknown
	ktracectl report "$dump" --section memory,consumers,cgroups --format json |
		jq -r '"\(.use // .path // .name)|\(.bytes / 1024 | floor)"' > ours
	awk -F '|' -v page=$PAGE_KIB '
		FILENAME == "ours" { if (!($1 in ours)) ours[$1] = $2; if (FNR <= 20) sum += $2; next }
		{ split($0, word, " +"); info[word[1]] = word[2]; last = word[1] }
		/^port_frames/ { frames = word[6] * word[15] * page }
		/ leak_ring\+/ { match($0, /pages=[0-9]+/); rings += substr($0, RSTART + 6, RLENGTH - 6) * page }
		function check(name, got, wanted) {
			print name ": " got " KiB, and the guest says " wanted
			wrong += (got - wanted) ^ 2 > (info["MemTotal:"] / 50) ^ 2
		}
		END {
			check("all", sum, info["MemTotal:"])
			check("anonymous", ours["anonymous"], info["AnonPages:"])
			check("shmem", ours["tmpfs and shared memory"], info["Shmem:"])
			check("files", ours["page cache"] + ours["dirty"] + ours["writeback"] + ours["unevictable files"],
			      info["Cached:"] + info["Buffers:"] - info["Shmem:"])
			check("slab", ours["slab"] + ours["reclaimable slab"], info["Slab:"])
			check("vmalloc", ours["vmalloc"] + ours["kernel stacks"], info["VmallocUsed:"])
			check("page tables", ours["page tables"], info["PageTables:"])
			check("per-CPU", ours["per-CPU"], info["Percpu:"])
			check("huge pages", ours["huge page pools"], info["Hugetlb:"])
			check("free", ours["free"] + ours["free, in CMA"], info["MemFree:"])
			check("port_frames", ours["port_frames"], frames)
			check("leak_ring", ours["leak_ring [ktrace_leaks]"], rings)
			check("anonymous in a cgroup", ours["nginx"], info["anon"] / 1024)
			check("a cgroup", ours["/shop"], last / 1024)
			exit wrong || !frames || !rings
		}' ours "$out/figures"
}

test_the_figures_on_5_10() {
	again the_figures 5.10
}

test_the_figures_on_6_12() {
	again the_figures 6.12
}

test_the_figures_on_the_newest() {
	again the_figures newest
}

test_the_figures_on_arm64() {
	again the_figures 6.12-arm64
}

run_tests
