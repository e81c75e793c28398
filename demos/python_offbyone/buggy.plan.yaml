version: 1
description: The checksum of 0 to 9,999 adds each index once. It fails on buggy.py, and passes on fixed.py.
steps:
  - call: session_start
    with:
      program: buggy.py
      breakpoints: ["buggy.py:/total += item/ if index == 4096"]
    expect:
      reason: breakpoint
      vars.item: 4096
  - call: run_continue
    expect:
      exit_code: 0
      out: {contains: "49995000"}
