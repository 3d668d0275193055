# SPDX-License-Identifier: GPL-2.0-only
"""drgn_tasks.py DUMP VMLINUX [REPORT]

Print every task's stack with drgn. Or, given the JSON of 'ktracectl report --tasks all',
check that it has the same tasks, states and frames.
"""
import json
import re
import sys

import drgn
from drgn.helpers.linux import for_each_task, task_state_to_char
from drgn.helpers.linux.kallsyms import load_module_kallsyms


def trace_of(prog: drgn.Program, task: drgn.Object) -> list[drgn.StackFrame]:
    return list(prog.stack_trace(task)) if task.stack else []


def is_frame(prog: drgn.Program, name: str, pc: int) -> bool:
    match = re.match(r"(.*)\+0x([0-9a-f]+)", name)
    return bool(match) and any(s.address + int(match[2], 16) == pc for s in prog.symbols(match[1]))


def judge(prog: drgn.Program, path: str) -> int:
    with open(path) as lines:
        ours = {line["tid"]: line for line in map(json.loads, lines) if line.get("type") == "task"}
    verdicts: dict[tuple, bool] = {}
    count = wrong = 0
    prog.register_symbol_finder("modules", load_module_kallsyms(prog), enable_index=1)
    for task in for_each_task(prog):
        count += 1
        line = ours.pop(task.pid.value_(), {"state": "missing", "stack": []})
        # drgn goes on into user space.
        pcs = [f.pc for f in trace_of(prog, task) if not f.is_inline and f.pc >> 63]
        key = (*line["stack"], *pcs)
        if key not in verdicts:
            verdicts[key] = len(pcs) == len(line["stack"]) and all(
                is_frame(prog, name, pc) for name, pc in zip(line["stack"], pcs))
        if line["state"] != task_state_to_char(task) or not verdicts[key]:
            wrong += 1
            if wrong <= 5:
                print(line, task_state_to_char(task), *trace_of(prog, task), sep="\n")
    print(f"drgn finds {count} tasks: {wrong} differ in state or frames, and {len(ours)} are ours alone")
    return int(wrong > 0 or len(ours) > 0 or count < 500)


def main() -> int:
    prog = drgn.Program()
    prog.set_core_dump(sys.argv[1])
    prog.load_debug_info([sys.argv[2]])
    if len(sys.argv) > 3:
        return judge(prog, sys.argv[3])
    for task in for_each_task(prog):
        print(task.pid.value_(), task_state_to_char(task), prog.stack_trace(task) if task.stack else "")
    return 0


sys.exit(main())
