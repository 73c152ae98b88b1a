"""`report`, `fold` and `dump` on recordings with frame pointers."""

import struct

from bench.driver.model import Job, Peer, Workload
from bench.driver.workshop import PROGRAMS, Workshop

# Far above perf's default, so that large recordings take seconds to make.
OFTEN = "-F 25000 -g"
COMPRESSED_RECORD, COMPRESSED2_RECORD = 81, 83


def record_node(workshop: Workshop, options: str = "") -> None:
    workshop.run("npm install --silent --no-audit --no-fund --prefix . typescript@5.7.3")
    workshop.record(f"{OFTEN} {options}",
                    "node --perf-basic-prof --interpreted-frames-native-stack "
                    f"{PROGRAMS}/typecheck.js node_modules/typescript/lib 30")
    workshop.keep_jit_map(int((workshop.folder / "pid").read_text()))
    workshop.run("rm -rf node_modules package*.json isolate-*.log pid")


def record_compressed_node(workshop: Workshop) -> None:
    record_node(workshop, "-z")
    data = (workshop.folder / "perf.data").read_bytes()
    at, size = struct.unpack_from("=QQ", data, 40)
    end = at + size
    with open(workshop.folder / "payload.zst", "wb") as payload:
        while at < end:
            kind, size, inner = struct.unpack_from("=I2xHQ", data, at)
            if kind == COMPRESSED_RECORD:
                payload.write(data[at + 8:at + size])
            elif kind == COMPRESSED2_RECORD:
                payload.write(data[at + 16:at + 16 + inner])
            at += size
        payload.write(b"\1\0\0")  # an empty last block, since perf never ends its frame


def record_build(workshop: Workshop) -> None:
    workshop.record(OFTEN, f"make -j2 -f {PROGRAMS}/headers.mk")


def record_find(workshop: Workshop) -> None:
    workshop.run("find /usr/share /usr/include -size +100M || true")  # not to time the disk
    workshop.record("-F 10000 -g", "sh -c 'timeout 0.5 find /usr/share /usr/include /usr/share "
                    "/usr/include /usr/share /usr/include -size +100M || true'")


NODE = Workload("node", "the TypeScript compiler in Node for 30 s, with a JIT map", record_node,
                needs=("perf", "node", "npm"))
NODE_Z = Workload("node-z", "the same, recorded with -z", record_compressed_node, NODE.needs,
                  floor="zstd -dc payload.zst")
BUILD = Workload("build", "make running gcc on the kernel's headers: thousands of processes",
                 record_build, needs=("perf", "gcc", "make"))
FIND = Workload("find", "half a second of find", record_find)

PERF_FLAT = "perf report --stdio --no-children -g none"
SAMPLY = "samply import --save-only -o {out}/profile.json perf.data"

JOBS = [
    *(Job(f"report-{workload.name}", workload, "perfmill report",
          (Peer("perf report", PERF_FLAT, target),), megabytes)
      for workload, target, megabytes in [(NODE, 10, 80), (BUILD, 10, 80), (NODE_Z, 7, 80),
                                          (FIND, 4, 32)]),
    *(Job(f"graph-{workload.name}", workload, "perfmill report --children -g",
          (Peer("perf report", "perf report --stdio", 30),), 200) for workload in (NODE, BUILD)),
    *(Job(f"fold-{workload.name}", workload, "perfmill fold",
          (Peer("samply import", SAMPLY, 10),), 200) for workload in (NODE, BUILD)),
    Job("dump-build", BUILD, "perfmill dump", (Peer("perf report -D", "perf report -D", 20),)),
]
