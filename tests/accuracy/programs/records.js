// Sorts, groups and serialises records. The argument scales checksum().
"use strict";

function checksum(bytes, rounds) {
  let sum = 1;
  for (let round = 0; round < rounds; round++) {
    for (let i = 0; i < bytes.length; i++) sum = Math.imul(sum ^ bytes[i], 16777619);
  }
  return sum;
}

function makeRecords(count) {
  return Array.from({ length: count }, (_, i) => ({ id: (i * 7919) % 10007, name: `item-${i}` }));
}

function group(records) {
  const groups = new Map();
  for (const record of records) {
    const key = record.name.replace(/\d$/, "");
    groups.set(key, (groups.get(key) ?? 0) + record.id);
  }
  return groups;
}

const percent = Number(process.argv[2]);
const bytes = new Uint8Array(3500).fill(7);
let result = 0;
for (let round = 0; round < 100; round++) {
  const records = JSON.parse(JSON.stringify(makeRecords(1500)));
  records.sort((a, b) => a.id - b.id);
  result += group(records).size + checksum(bytes, percent);
}
console.log(result);
