#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only
#
# Values as people mean them: expressions, types, names, and filters on them.

# shellcheck source=selftests/guest/probed.sh
. "$KTRACE_TOP/selftests/guest/probed.sh"
kernel_has DEBUG_INFO_BTF || skip_all "this kernel lacks CONFIG_DEBUG_INFO_BTF"
VALUES=$KTRACE_TEST_MODULES/ktrace_values.ko
insmod "$VALUES" || exit

call_values() {
	taskset -c 1 sh -c 'echo 1 > /sys/module/ktrace_values/parameters/call'
}

# line PROBE: its values in $message
line() {
	sed -n "s/ duration_ns=[0-9]*//; s/^$1 //p" <<< "$message" | paste -sd ';'
}

test_types_and_expressions() {
	cat > probes <<-'END'
		values_show --name a v->mood v->moods v->huge v->plain_mood:enum(MOOD_CALM) v->mood:s32
		values_show --name b v->port v->port:u16 v->ports v->saddr v->sequence v->cookie v->small:be16
		values_show --name c v->saddr:ipv4 v->six v->hardware:mac v->burnt_in v->nickname
		values_show --name d size v->hardware:bytes[size] v->burnt_in:bytes[2] 'v->hardware:bytes[size - 3]'
		values_show --name e v->small:u32 v->error:errno v->failed v->packed.wide:x64 v->packed.before
		values_show --name f '((char[2][4])v->names)[1]' '((int (*)[3])v->grid)[1][2]' 'v->three[size - 1]'
		values_show --name g '((struct iphdr *)(skb->head + skb->network_header))->saddr' 'n=skb->data - skb->head'
		values_show --name h '((struct task_struct *)(lock->owner & ~7))->comm' current->comm '\"a=b"'
		values_show --name i @values_per_cpu:s32 '(int)@values_global' 'v->failed:bytes[1]' '*(int *)v->failed'
	END
	! kernel_has PREEMPT_RT || sed -i 's/lock->owner/(long)lock->rtmutex.owner/' probes
	load < probes
	same "$message" "ktracectl: added 9 probes"
	call_values
	ktracectl snapshot -o trace
	keep_trace trace
	message=$(shown)
	same "$(line a)" 'mood=MOOD_LOW moods={MOOD_HIGH,3} huge=HUGE_ONE plain_mood=MOOD_HIGH mood_2=-1'
	same "$(line b)" "port=8080 port_2=36895 ports={1,443} saddr=10.1.2.3 sequence=1000 cookie=$((
		0x0102030405060708)) small=32801"
	same "$(line c)" 'saddr=10.1.2.3 six=2001:db8::1 hardware=52:00:00:12:34:56 burnt_in="520000123456" nickname="nick"'
	same "$(line d)" 'size=3 hardware="520000" burnt_in="5200" hardware_2=""'
	same "$(line e)" 'small=8576 error=EPIPE failed=-ENOMEM wide=0xfedcba9876543210 before=5'
	same "$(line f)" 'names="cd" grid=6 three=3'
	same "$(line g)" 'saddr=192.168.0.1 n=14'
	same "$(line h)" 'comm="sh" comm_2="sh" value="a=b"'
	same "$(line i)" 'values_per_cpu=101 values_global=-42 failed=(fault) failed_2=(fault)'

	ktracectl show trace --format=json > json
	grep -F '"args":{"mood":-1,"moods":[7,3],"huge":1099511627776,"plain_mood":7,"mood_2":-1},"labels":{"mood":"MOOD_LOW","moods":["MOOD_HIGH",null],"huge":"HUGE_ONE","plain_mood":"MOOD_HIGH"}' json
	grep -E '"saddr":167838211,.*"labels":\{"saddr":"10.1.2.3"\}' json
	grep -F '"args":{"saddr":"10.1.2.3","six":"2001:db8::1","hardware":"52:00:00:12:34:56",' json
	grep -E '"error":32,"failed":18446744073709551604,.*"labels":\{"error":"EPIPE","failed":"ENOMEM"\}' json
	# A reader's filter, from a folder.
	same "$(ktracectl show trace --format json --filter \
		'mood == MOOD_LOW || saddr == 192.168.0.0/16 || six == 2001:db8::/32 || error == EPIPE' |
		grep -o '"probe":"."' | cut -d '"' -f 4 | sort | xargs)" 'a c e g'
	refused 1 "no probe records a value named 'moody'" ktracectl show trace --filter 'moody == 1'
}

test_dimensions_come_from_dwarf() {
	local id

	id=$(od -An -v -j 16 -t x1 /sys/module/ktrace_values/notes/.note.gnu.build-id | tr -d ' \n')
	mkdir -p ".build-id/${id::2}"
	ln -s "$VALUES" ".build-id/${id::2}/${id:2}"
	KTRACE_DEBUG_PATH=$PWD load <<< 'values_show --name a v->names[1] v->grid[1][2] v->grid[1]'
	call_values
	same "$(shown)" 'a names="cd" grid=6 grid_2={4,5,6}'
}

test_failed_means_failed() {
	load <<-'END'
		values_int --return --name int --filter 'retval < 0'
		values_long --return --name long --filter 'retval == -EAGAIN'
		values_pointer --return --name pointer --filter 'retval < 0'
		values_pointer --return --name fine n --filter 'retval >= 0'
		values_text --return --name text n --filter 'retval < 0 || retval == NULL'
		values_int --return --name wide $retval:s64 $retval:errno
		do_fil[ep]_open --return --name open --filter 'retval < 0 && comm == cat'
		do_execveat_common --return --name exec --filter 'retval < 0'
	END
	without_btf ktracectl probe load - <<-'END'
		values_int --return --name bare_int --filter 'retval < 0'
		values_pointer --return --name bare_pointer --filter 'retval < 0'
	END
	call_values
	cat missing 2> /dev/null || :
	./missing 2> /dev/null || :
	ktracectl snapshot -o trace
	keep_trace trace
	message=$(shown)
	for probe in int long pointer bare_int bare_pointer; do
		same "$probe $(line $probe)" "$probe retval=-EAGAIN"
	done
	same "$(line fine) $(line text)" 'n=0;n=5 n=-11;n=0'
	same "$(line wide)" 'retval=-EAGAIN retval_2=-EAGAIN;retval=0 retval_2=0;retval=5 retval_2=5'
	said '^open .* retval=-ENOENT$'
	said '^exec.* retval=-ENOENT$'
	ktracectl show trace --format json --probe bare_int | grep -F '{"retval":-11},"labels":{"retval":"EAGAIN"}'
}

test_filters_in_the_kernel() {
	load <<-'END'
		values_show --name yes1 --filter 'v->mood == MOOD_LOW && v->plain_mood == MOOD_HIGH && v->port == 8080'
		values_show --name yes2 --filter 'v->saddr == 10.0.0.0/8 && v->six == 2001:db8::1 && v->sequence < 1K'
		values_show --name yes3 v->hardware:mac --filter 'hardware == 52:00:00:12:34:56 && v->failed < 0'
		values_show --name no1 --filter 'v->saddr == 10.1.2.4/32 || v->six == 2001:db8::2 || v->six != 2001::/16'
		values_show --name no2 --return --filter 'duration_ns > 10s'
		probed_number --name long_comm --filter 'comm == a-name-of-more-than-15-bytes'
	END
	call_values
	(echo -n a-name-of-more-than-15-bytes > /proc/self/comm; call numbers 1)
	same "$(shown | cut -d ' ' -f 1 | sort | xargs)" 'long_comm yes1 yes2 yes3'
}

test_paths_cross_mounts() {
	local deep

	deep=$(printf 'd/%.0s' {1..130})
	mkdir outer other
	mount -t tmpfs none outer
	mkdir -p outer/{inner,bound} "outer/$deep"
	mount -t tmpfs none outer/inner
	mount --bind outer/bound other
	load <<-END
		vfs_write --name w file:path file->f_path.dentry:path file:%pD --filter 'pid == $BASHPID && count == 7'
		p:dentry vfs_unlink \$arg3:%pd
	END
	echo 123456 > 'outer/inner/a b'
	echo 123456 > other/c
	# shellcheck disable=SC2094 # the write is to a file that has no name any more
	{ rm other/gone; echo 123456; } > other/gone
	echo 123456 > >(cat > /dev/null)
	echo 123456 > "outer/${deep}e"
	message=$(shown)
	umount other outer/inner outer
	said "^w file=\"$PWD/outer/inner/a b\" dentry=\"/a b\" file_2=\"a b\"$"
	said "^w file=\"$PWD/other/c\" dentry=\"/bound/c\" "
	said "^w file=\"$PWD/other/gone \\(deleted\\)\""
	said '^w file="pipefs:"'
	said '^w file="(/d){127}/e"\.\.\. '
	said '^dentry arg1="gone"$'
}

test_the_kernels_own_functions() {
	local path='regs->si'

	[ $ARCH = x86 ] || path='regs->regs[1]'
	load <<-END
		tcp_connect sk->__sk_common.skc_dport sk->__sk_common.skc_daddr sk->__sk_common.skc_state:enum(TCP_CLOSE) --filter 'skc_dport == 8080'
		${SYS}openat si=$path:ustring si_2=$path:string --filter 'si == sought'
		vfs_write file->f_inode->i_mode:u32 @process_counts --filter 'pid == $BASHPID && count == 7'
	END
	busybox ip link set lo up
	(: < /dev/tcp/127.0.0.1/8080) 2> /dev/null || :
	echo 123456 > sought
	message=$(shown)
	same "$(line tcp_connect)" 'skc_dport=8080 skc_daddr=127.0.0.1 skc_state=TCP_SYN_SENT'
	same "$(line ${SYS}openat)" 'si="sought" si_2="sought"'
	said "^vfs_write i_mode=$((0x$(stat -c %f sought))) process_counts=[0-9]+$"
}

test_doubt_is_spoken() {
	load <<-'END'
		values_show v->three[3]
		kfree $arg10 --filter 'pid == 1'
		kfree --return $retval --filter 'pid == 1'
		probed_family.isra.0 $arg1
		values_long --return $retval:u64 --filter 'retval < 0'
		probed_number+0x0/0x999
	END
	said '^ktracectl: stdin:1: warning: three\[3\] is outside the 3 elements'
	said 'stdin:2: warning: \$arg10 is past the 1 arguments of kfree'
	said 'stdin:3: warning: kfree returns void'
	said 'stdin:4: warning: probing probed_family.isra.0, a clone .* its arguments may differ'
	said "stdin:5: warning: the filter's 'retval < 0' is never true"
	said 'warning: probed_number has 0x[0-9a-f]+ bytes here, not 0x999: .* another build'
	start_afresh
	all_refused <<-'END'
		type_show --all $args => (several functions are named|BTF does not describe) type_show
		values_* --return --filter 'retval == EAGIAN' => 'EAGIAN' is no errno
	END
}

# The module prints what the compiler makes of each probe's expressions.
test_generated_prototypes_agree_with_the_compiler() {
	local count returns

	insmod "$KTRACE_TEST_MODULES/ktrace_generated.ko"
	# A new pahole leaves out the few functions whose arguments it is unsure of.
	tr '\0' '\n' < /sys/kernel/btf/ktrace_generated | grep -ax 'generated[0-9]*' > described
	count=$(wc -l < described)
	holds "$count >= 70"
	grep -wFf described "$KTRACE_TEST_MODULES/generated.probes" > probes
	# arm64 does not return the address of a result that is in memory.
	if [ $ARCH = arm64 ]; then
		refused 1 'returns its result in memory' ktracectl probe load probes
		sed -i "$(sed -En 's/.*probes:([0-9]+): .*result in memory.*/\1d/p' <<< "$message")" probes
	fi
	sed -n 's/ .* --return .*//p' probes > returning
	returns=$(wc -l < returning)
	holds "$returns >= 25"
	load < probes
	# As kretprobes they are large enough for a note. There must be no other.
	same "$(grep -v 'MiB of kernel memory' <<< "$message")" "ktracectl: added $((count + returns)) probes"
	grep -wFf described /proc/ktrace_generated > judged
	shown | sed -E 's/ duration_ns=[0-9]+//; s/ v[0-9]+=/ /g' > got
	same "$(wc -l < judged)" "$count"
	diff <(grep ^generated got) <(grep -wFf returning judged)
	# An entry has the same, up to the result.
	awk -v count="$count" 'NR == FNR { all[substr($1, 10)] = substr($0, length($1) + 1) " "; next }
		/^entry/ { good += index(all[substr($1, 6)], substr($0, length($1) + 1) " ") == 1 }
		END { exit good != count }' judged got
	start_afresh
	rmmod ktrace_generated
}

run_tests
