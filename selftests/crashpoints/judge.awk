# SPDX-License-Identifier: GPL-2.0-only
#
# Hold a recovered trace, in JSON, against what the stopped guest says. "counts"
# has the calls that each context had finished, and "done" is how many events the
# reader was done with. Each context may have committed one more than it counted.

function number(key) {
	match($0, "\"" key "\":[0-9]+")
	return substr($0, RSTART + length(key) + 3, RLENGTH - length(key) - 3) + 0
}

function bad(why) {
	print why > "/dev/stderr"
	failed = 1
}

BEGIN { split(counts, count) }

/^\{"type":"gap"/ {
	lost = number("overwritten") + number("discarded")
	told += lost
	if (lost)
		split("", unbroken)
}

/"probe":/ {
	context = int(number("n") / 1e10) + 1
	n = number("n") % 1e9
	events++
	if (number("n") != ((context - 1) * 10 + 1) * 1e9 + n || n > count[context] + 1)
		bad("never happened: " $0)
	if (n <= last[context] || (context in unbroken && n != last[context] + 1))
		bad("follows " last[context] ": " $0)
	last[context] = n
	unbroken[context] = 1
}

END {
	for (context = 1; context <= 4; context++) {
		if (context in unbroken && last[context] < count[context])
			bad("context " context " ends at " last[context] ", not " count[context])
		least += last[context] > count[context] ? last[context] : count[context]
		most += count[context] + 1
	}
	if (done + told + events < least || done + told + events > most)
		bad(done " read, " told " in gaps and " events " recovered are not " least)
	print events + 0
	exit failed
}
