#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0-only
"""Write a module of seeded structs and prototypes, and the probes that fetch from its calls.

    generate_calls.py SEED FOLDER

Each function prints its probe's expressions as the compiler works them out, when
/proc/ktrace_generated is read.
"""
import random
import sys
from dataclasses import dataclass

FUNCTIONS = 80
STRUCTS = 50
INTEGERS = {f"{sign}{bits}": bits for sign in "us" for bits in (8, 16, 32, 64)}

HEAD = """// SPDX-License-Identifier: GPL-2.0-only
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#pragma GCC diagnostic ignored "-Wparentheses"
#pragma GCC diagnostic ignored "-Waddress-of-packed-member"
#pragma GCC diagnostic ignored "-Wshift-negative-value"

static struct seq_file *out;
static u64 state = 1;

static noinline void fill(void *to, size_t size)
{
	for (u8 *byte = to; size--; byte++) {
		state = state * 6364136223846793005ULL + 1442695040888963407ULL;
		*byte = state >> 56;
	}
}

static noinline void put(bool negative, u64 value)
{
	seq_printf(out, negative ? " %lld" : " %llu", value);
}

#define PUT(value) put(!((value) > 0), value)
"""

TAIL = """

/* seq_file would call again for each time that its buffer was too small. */
static int open_calls(struct inode *inode, struct file *file)
{
	return single_open_size(file, call_all, NULL, 256 << 10);
}

static const struct proc_ops operations = {
	.proc_open = open_calls, .proc_read = seq_read, .proc_release = single_release,
};

static int __init generated_init(void)
{
	return proc_create("ktrace_generated", 0400, NULL, &operations) ? 0 : -ENOMEM;
}
module_init(generated_init);

static void __exit generated_exit(void)
{
	remove_proc_entry("ktrace_generated", NULL);
}
module_exit(generated_exit);

MODULE_DESCRIPTION("Seeded prototypes");
MODULE_LICENSE("GPL");
"""


@dataclass
class Type:
    name: str
    # The path to each number in it, and whether C computes with it as with any other.
    leaves: list[tuple[str, bool]]
    bits: int


def integer(rng: random.Random) -> Type:
    name = rng.choice(list(INTEGERS))
    return Type(name, [("", True)], INTEGERS[name])


def make_struct(rng: random.Random, number: int, earlier: list[Type], code: list[str]) -> Type:
    made = Type(f"{'union' if rng.random() < 0.1 else 'struct'} s{number}", [], 0)
    code.append(made.name + " {")
    for i in range(rng.choice([0, 1, 1, 2, 2, 2, 3, 3, 4, 6])):
        small = [each for each in earlier if each.bits <= 128]
        kind = rng.random()
        member = rng.choice(small) if kind < 0.2 and small else integer(rng)
        if 0.2 <= kind < 0.45:
            width = rng.choice([member.bits, rng.randint(1, member.bits), rng.randint(1, 7)])
            code.append(f"\t{member.name} m{i} : {width};")
            made.leaves.append((f".m{i}", width <= 32))
            made.bits += width
            continue
        count = rng.randint(1, 3) if rng.random() < 0.2 else 0
        code.append(f"\t{member.name} m{i}{f'[{count}]' if count else ''};")
        for index in [f"[{k}]" for k in range(count)] or [""]:
            made.leaves += [(f".m{i}{index}{path}", plain) for path, plain in member.leaves]
            made.bits += member.bits
    code.append("} __packed;" if rng.random() < 0.3 else "};")
    return made


def expression(rng: random.Random, numbers: list[str], depth: int) -> str:
    kind = rng.random()
    if not depth:
        return rng.choice(numbers)
    inner = expression(rng, numbers, depth - 1)
    if kind < 0.15:
        return f"({rng.choice(list(INTEGERS))})({inner})"
    if kind < 0.25:
        return f"{rng.choice('-~')}({inner})"
    if kind < 0.4:
        return f"({inner}) {rng.choice(['<<', '>>'])} {rng.randint(0, 31)}"
    other = rng.choice(numbers) if kind < 0.8 else str(rng.getrandbits(rng.choice([4, 31, 40])))
    return f"{inner} {rng.choice('+-*&|')} {other}" if "<<" not in inner and ">>" not in inner \
        else f"({inner}) {rng.choice('+-*&|')} {other}"


def make_function(rng: random.Random, number: int, structs: list[Type], code: list[str],
                  probes: list[str]) -> None:
    def any_type() -> Type:
        return rng.choice(structs) if rng.random() < 0.6 else integer(rng)

    name = f"generated{number}"
    result, pointed = rng.choice([each for each in structs if each.leaves]), rng.choice(structs)
    params = [any_type() for _ in range(rng.randint(1, 8))]
    declared = [f"{each.name} p{i}" for i, each in enumerate(params)]
    if rng.random() < 0.15:
        declared.insert(rng.randint(0, len(declared)), "unsigned __int128 wide")
    declared += [f"{pointed.name} *pointer", "long last"]
    leaves = [(f"p{i}{path}", plain) for i, each in enumerate(params) for path, plain in each.leaves]
    leaves += [("pointer->" + path[1:], plain) for path, plain in pointed.leaves] + [("last", True)]
    values = [path for path, _ in leaves]
    values += [expression(rng, [path for path, plain in leaves if plain], 2) for _ in range(3)]

    code.append(f"static __attribute__((__noipa__)) {result.name} {name}({', '.join(declared)})\n{{")
    code.append(f"\t{result.name} result;\n\n\tfill(&result, sizeof(result));")
    code.append(f'\tseq_puts(out, "{name}");')
    code += [f"\tPUT({value});" for value in values]
    code.append("\treturn result;\n}\n")
    code.append(f"static noinline void call{number}(void)\n{{")
    code += [f"\tstatic {each.name} a{i};" for i, each in enumerate(params)]
    code.append(f"\tstatic {pointed.name} target;\n\t{result.name} result;\n")
    code += [f"\tfill(&a{i}, sizeof(a{i}));" for i in range(len(params))]
    arguments = {"*pointer": "&target", "last": "state", "wide": "7"}
    passed = [arguments.get(each.split()[-1], "a" + each.split()[-1][1:]) for each in declared]
    code.append(f"\tfill(&target, sizeof(target));\n\tresult = {name}({', '.join(passed)});")
    code += [f"\tPUT(result{path});" for path, _ in result.leaves]
    code.append("\tseq_putc(out, '\\n');\n}\n")

    returned = [f"$retval{path}" for path, _ in result.leaves]
    probes.append(f"{name} --name {name} --return " + " ".join(f"'v{i}={each}'" for i, each in enumerate(values + returned)))
    probes.append(f"{name} --name entry{number} " + " ".join(f"'v{i}={each}'" for i, each in enumerate(values)))


def main(seed: str, folder: str) -> None:
    rng = random.Random(int(seed))
    code: list[str] = [HEAD]
    probes: list[str] = []
    structs: list[Type] = []

    for number in range(STRUCTS):
        structs.append(make_struct(rng, number, structs, code))
    for number in range(FUNCTIONS):
        make_function(rng, number, structs, code, probes)
    code.append("static int call_all(struct seq_file *file, void *unused)\n{\n\tout = file;")
    code += [f"\tcall{number}();" for number in range(FUNCTIONS)]
    code.append("\treturn 0;\n}" + TAIL)
    for path, lines in ("ktrace_generated.c", code), ("generated.probes", probes):
        with open(f"{folder}/{path}", "w", encoding="ascii") as file:
            print(*lines, sep="\n", file=file)


main(*sys.argv[1:])
