// SPDX-License-Identifier: GPL-2.0-only
#include "frames.h"
#include "linux/stopped.h"

bool kt_is_helper(const char *symbol)
{
	static const char *const helpers[] = {
		/* These report errors. */
		"panic", "vpanic", "nmi_panic", "check_panic_on_warn", "dump_stack*",
		"dump_backtrace", "show_stack", "__warn*", "__WARN*", "warn_slowpath*",
		"report_bug*", "handle_bug", "exc_invalid_op", "asm_exc_invalid_op",
		"*_bad_stack",
		"__stack_chk_fail", "*fortify_*", "usercopy_abort", "*check_heap_object",
		"__check_object_size", "skb_panic", "*ubsan*", "*kasan*", "__asan_*", "*kfence*",
		"print_report", "end_report", "bad_page", "debug_print_object", "debug_object_*",
		"add_taint", "__might_*", "might_fault", "lockdep_*", "print_*_bug",
		"check_noncircular", "check_prev*_add", "check_deadlock", "check_irq_usage",
		"validate_chain", "valid_state", "mark_lock*", "mark_held_locks", "mark_usage",
		"mark_irqflags", "trace_hardirqs_*", "rcu_*sleep_check",
		"spin_bug", "spin_dump", "slab_err", "object_err", "print_trailer",
		"check_bytes_and_report", "check_object", "*_debug_processing",
		"free_to_partial_list", "kmem_cache_destroy", "*kmem_cache_shutdown",
		/* These work on memory and on text. */
		"memcpy*", "__memcpy*", "memset*", "__memset*", "memmove*", "__memmove*", "memcmp",
		"memchr*", "__pi_*", "str[clnrs]*", "string*", "sized_strscpy", "*printf",
		"*printk*", "pointer", "rep_movs*", "rep_stos*", "copy_user_*", "_copy_*",
		"__put_user_*", "__get_user_*", "__arch_copy_*", "__arch_clear_user", "ioread*",
		"iowrite*", "crc32*", "__x86_*", "srso_*",
		/* These lock, wait and wake. */
		"_raw_*", "do_raw_*", "*queued_*_lock_slowpath", "mutex_*", "__mutex_*", "osq_lock",
		"rwsem_*", "down", "down_*", "__down*", "up", "up_*", "rt_spin_*", "*rt_mutex_*",
		"*lock_acquire", "lock_release*", "__lock_release", "schedule", "__schedule*",
		"schedule_timeout*", "schedule_hrtimeout*", "schedule_preempt_disabled",
		"io_schedule*", "__switch_to", "__cond_resched", "rcu_note_context_switch",
		"dequeue_task_idle", "msleep*", "usleep_range*", "*wait_for_comp*",
		"*wait_for_common", "complete", "complete_all", "__wake_up*", "wake_up_*",
		"try_to_wake_up", "*queue_work*", "*queue_delayed_work*", "*mod_timer*",
		"add_timer*", "*call_rcu*", "*flush_work*", "*cancel_work*", "percpu_*",
		"__percpu_*", "*rtlock*", "*rwbase_*", "*wait_on_bit*", "bit_wait*",
		"folio_wait_bit*", "__folio_lock*", "kthread_stop", "synchronize_rcu*",
		"__wait_rcu_gp", "kvm_wait", "pv_*", "native_safe_halt", "native_halt",
		"*synchronize_srcu*", "*timer_delete_sync", "del_timer_sync",
		"*try_to_del_timer_sync", "lock_timer_base", "hrtimer_*cancel", "tasklet_kill",
		"*synchronize_irq", "warn_alloc", "dump_header", "out_of_memory",
		"oom_kill_process", "*allocate_slab", "new_slab", "*alloc_pages*",
		"*alloc_frozen_pages*", "*get_free_pages*", "*folio_alloc*",
		/* These take a page fault. */
		"lock_mm_and_find_vma", "do_user_addr_fault", "*exc_page_fault", "do_page_fault",
		"do_translation_fault", "do_mem_abort", "el1_abort", "el1h_64_sync*",
		/* These only pass the time. */
		"delay_*", "__*delay", "ktime_get*", "read_tsc", "*sched_clock*", "arch_counter_*",
		"pvclock_*", "kvm_clock_*",
		/* These allocate, and keep containers. */
		"kfree", "kvfree", "vfree", "*kmem_cache_alloc*", "*kmem_cache_free*", "*kmalloc*",
		"*vmalloc*", "vzalloc*", "__get_vm_area*", "vmap", "vunmap", "*ioremap*", "iounmap",
		"*slab_alloc*", "*slab_free*", "krealloc*", "kstrdup", "kmemdup*", "free_pages",
		"__free_pages", "free_unref_page*", "free_*_prepare", "*free_frozen_pages",
		"__folio_put", "refcount_*", "__refcount_*", "kobject_get", "kobject_put",
		"__list_*", "list_del", "list_add*", "llist_*", "rb_*", "__rb_*", "xa_*", "xas_*",
		"__xa_*", "*radix_tree_*", "idr_*", "_find_*_bit", "skb_put", "skb_push",
		"skb_pull", NULL,
	};

	return kt_is_one_of(symbol, helpers);
}

enum kt_context kt_context_entered_by(const char *symbol)
{
	if (kt_is_one_of(symbol,
			 KT_NAMES("*exc_nmi", "*do_nmi", "nmi_handle", "*exc_machine_check")))
		return KT_IN_NMI;
	if (kt_is_one_of(symbol, KT_NAMES("__do_softirq", "handle_softirqs")))
		return KT_IN_SOFTIRQ;
	if (kt_is_one_of(symbol,
			 KT_NAMES("*common_interrupt", "*sysvec_*", "gic_handle_irq",
				  "do_interrupt_handler", "*do_IRQ", "*apic_timer_interrupt")))
		return KT_IN_IRQ;
	return KT_IN_TASK;
}

const char *kt_kept_by(const char *symbol)
{
	if (kt_is_one_of(symbol,
			 KT_NAMES("*run_timer*", "expire_timers", "*enqueue_timer", "detach_*timer",
				  "detach_if_pending", "__mod_timer", "*internal_add_timer")))
		return "a timer that was still pending";
	if (kt_is_one_of(symbol, KT_NAMES("timerqueue_*", "__hrtimer_*", "*_hrtimer")))
		return "an hrtimer that was still pending";
	if (kt_is_one_of(symbol, KT_NAMES("process_one_work", "worker_thread", "move_linked_works",
					  "assign_work", "insert_work", "pwq_*")))
		return "a work item that was still queued";
	if (kt_is_one_of(symbol, KT_NAMES("rcu_do_batch", "rcu_core", "rcu_*cblist_*")))
		return "an rcu_head that was still queued";
	if (kt_is_one_of(symbol, KT_NAMES("tasklet_action*")))
		return "a tasklet that was still scheduled";
	if (kt_is_one_of(symbol, KT_NAMES("*notifier_call_chain", "notifier_chain_*")))
		return "a notifier_block that was still registered";
	return NULL;
}

const char *kt_callback_run_by(const char *symbol)
{
	static const struct {
		const char *function, *callback;
	} dispatchers[] = {
		{ "call_timer_fn", "a timer" },
		{ "__hrtimer_run_queues", "an hrtimer" },
		{ "process_one_work", "a work item" },
		{ "process_scheduled_works", "a work item" },
		{ "tasklet_action*", "a tasklet" },
		{ "rcu_do_batch", "an RCU callback" },
		{ "rcu_core", "an RCU callback" },
		{ "__handle_irq_event_percpu", "an interrupt handler" },
		{ "irq_thread_fn", "a threaded interrupt handler" },
		{ "__napi_poll", "a NAPI poll" },
		{ "*notifier_call_chain", "a notifier" },
		{ "*flush_smp_call_function_queue", "a call from another CPU" },
		{ "irq_work_*", "an irq_work" },
		{ "task_work_run", "a task_work" },
		{ "nf_hook_slow", "a netfilter hook" },
		{ "do_one_initcall", "an init function" },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(dispatchers); i++)
		if (kt_is_one_of(symbol, KT_NAMES(dispatchers[i].function)))
			return dispatchers[i].callback;
	return NULL;
}
