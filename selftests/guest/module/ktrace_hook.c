// SPDX-License-Identifier: GPL-2.0-only
/* For the benchmark: what the kernel's hooks cost with a handler that only counts. */
#include <linux/fprobe.h>
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static char *symbol;
module_param(symbol, charp, 0);
MODULE_PARM_DESC(symbol, "The function to hook");

static int offset = -1;
module_param(offset, int, 0);
MODULE_PARM_DESC(offset, "Where to put a kprobe; without it, an ftrace_ops is used");

static char *returns = "";
module_param(returns, charp, 0);
MODULE_PARM_DESC(returns, "Hook the return instead: kretprobe or fprobe");

static unsigned long hits;
module_param(hits, ulong, 0444);
MODULE_PARM_DESC(hits, "How often the hook has run");

static void on_ftrace(unsigned long ip, unsigned long parent, struct ftrace_ops *ops,
		      struct ftrace_regs *regs)
{
	hits++;
}

static int on_kprobe(struct kprobe *kprobe, struct pt_regs *regs)
{
	hits++;
	return 0;
}

/* It ignores its arguments, so it does for every kernel's kretprobe and fprobe. */
static int on_return(void)
{
	hits++;
	return 0;
}

static struct kretprobe kretprobe = { .handler = (void *)on_return };
static struct fprobe fprobe = { .exit_handler = (void *)on_return };
static struct ftrace_ops ops = { .func = on_ftrace };
static struct kprobe kprobe = { .pre_handler = on_kprobe };

static int __init hook_init(void)
{
	int err;

	if (!symbol)
		return -EINVAL;
	if (*returns == 'f')
		return register_fprobe(&fprobe, symbol, NULL);
	if (*returns) {
		kretprobe.kp.symbol_name = symbol;
		return register_kretprobe(&kretprobe);
	}
	if (offset >= 0) {
		kprobe.symbol_name = symbol;
		kprobe.offset = offset;
		return register_kprobe(&kprobe);
	}
	err = ftrace_set_filter(&ops, symbol, strlen(symbol), 1) ?: register_ftrace_function(&ops);
	if (err)
		ftrace_free_filter(&ops);
	return err;
}
module_init(hook_init);

static void __exit hook_exit(void)
{
	if (*returns == 'f') {
		unregister_fprobe(&fprobe);
	} else if (*returns) {
		unregister_kretprobe(&kretprobe);
	} else if (offset >= 0) {
		unregister_kprobe(&kprobe);
	} else {
		unregister_ftrace_function(&ops);
		ftrace_free_filter(&ops);
	}
}
module_exit(hook_exit);

MODULE_DESCRIPTION("Empty hooks for ktrace's benchmark");
MODULE_LICENSE("GPL");
