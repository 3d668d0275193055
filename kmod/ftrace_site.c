// SPDX-License-Identifier: GPL-2.0-only
/*
 * ftrace_location() is not exported. ftrace_set_filter_ips() calls it, and so takes
 * any byte of a site, or the start of a symbol that has a site anywhere in it.
 * Nothing here depends on CONFIG_KPROBES_ON_FTRACE.
 */
#include <linux/ftrace.h>
#include <linux/module.h>

#include "arch.h"
#include "error.h"
#include "ftrace_site.h"
#include "lock.h"
#include "symbol.h"

unsigned long ftrace_quiet_site __ro_after_init;

static bool ftrace_takes(unsigned long *addresses, unsigned int count)
{
	static struct ftrace_ops scratch;
	int err;

	lockdep_assert_held(&ktrace_lock);
	/* ftrace_free_filter() leaves the ops pointing at what it freed. */
	memset(&scratch, 0, sizeof(scratch));
	err = retry_on_enomem(ftrace_set_filter_ips(&scratch, addresses, count, 0, 1));
	ftrace_free_filter(&scratch);
	return !err;
}

/* Is @address in a site, or the start of a function that has one? */
bool ftrace_site_near(unsigned long address)
{
	return ftrace_takes(&address, 1);
}

/* The site of the function whose first instruction, past any ENDBR, is at @entry; or 0. */
unsigned long ftrace_site_at(unsigned long entry)
{
	unsigned long site = arch_ftrace_site(entry);
	unsigned long ends[] = { site, site + MCOUNT_INSN_SIZE - 1 };

	return ftrace_takes(ends, ARRAY_SIZE(ends)) ? site : 0;
}

/*
 * Was this function built for ftrace? Its start would pass for the site of an
 * overridden weak function after it, which has no symbol. So ask about a byte
 * that is in the site whether or not an ENDBR comes first.
 */
bool ftrace_site_in_function(unsigned long start, unsigned long size)
{
	unsigned long last = arch_ftrace_site(start) - start + MCOUNT_INSN_SIZE - 1;

	return size > last && ftrace_site_near(start + last);
}

/* A function that is absent, or has no site, gets 0. */
int ftrace_sites_by_name(const char * const *names, unsigned long *sites, unsigned int count)
{
	int err = symbols_resolve(names, sites, count);
	unsigned int i;

	mutex_lock(&ktrace_lock);
	for (i = 0; i < count && !err; i++)
		sites[i] = sites[i] ? ftrace_site_at(sites[i]) : 0;
	mutex_unlock(&ktrace_lock);
	return err;
}

/* Register @ops on those of @sites that are not 0, and move them to the front. */
int ftrace_hook_sites(struct ftrace_ops *ops, unsigned long *sites, unsigned int count)
{
	unsigned int i, found = 0;
	int err;

	for (i = 0; i < count; i++)
		if (sites[i])
			sites[found++] = sites[i];
	/* With no filter it would hook every function. */
	if (!found)
		return -EOPNOTSUPP;
	err = ftrace_set_filter_ips(ops, sites, found, 0, 0) ?: register_ftrace_function(ops);
	if (err)
		ftrace_free_filter(ops);
	return err;
}

void ftrace_unhook_sites(struct ftrace_ops *ops)
{
	unregister_ftrace_function(ops);
	ftrace_free_filter(ops);
}

/*
 * After ftrace_kill() nothing is patched any more, so what calls us now does so
 * for good. Neither a probe nor the module can then be freed.
 */
bool ftrace_alive(void)
{
	static bool dead;

	if (!dead && !ftrace_site_near(ftrace_quiet_site)) {
		pr_err("ktrace: ftrace has shut down; probes and module stay until a reboot\n");
		__module_get(THIS_MODULE);
		dead = true;
	}
	return !dead;
}

int ftrace_sites_init(void)
{
	static const char * const name = "oops_exit";
	int err = ftrace_sites_by_name(&name, &ftrace_quiet_site, 1);

	if (err || ftrace_quiet_site)
		return err;
	pr_err("ktrace: ftrace cannot trace %s(); it may have shut down\n", name);
	return -EOPNOTSUPP;
}
