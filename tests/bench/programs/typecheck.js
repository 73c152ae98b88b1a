// Keeps the TypeScript compiler busy on its own sources for a given number of CPU seconds.
"use strict";

const fs = require("fs");
const path = require("path");

const [library, seconds] = process.argv.slice(2);
const ts = require(path.resolve(library, "typescript.js"));

function checkTime() {
  const { user, system } = process.cpuUsage();
  if (user + system > seconds * 1e6) process.exit(0);
}

fs.writeFileSync("pid", String(process.pid));
const token = { isCancellationRequested: () => false, throwIfCancellationRequested: checkTime };
const options = { allowJs: true, checkJs: true, strict: true, outDir: "unused", types: [] };
for (;;) {
  for (const name of ["typescript.d.ts", "_tsc.js"]) {
    const program = ts.createProgram([path.join(library, name)], options);
    program.getSemanticDiagnostics(undefined, token);
    program.emit(undefined, checkTime, token);
  }
}
