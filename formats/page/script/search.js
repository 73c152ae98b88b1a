// Finds the names that match, and the rows whose stacks hold one.

import { matcherOf } from "./names.js";

/**
 * @param {Data} data
 * @param {Outline} outline
 * @param {string} text
 * @returns {Matches | null}
 */
export function findMatches(data, outline, text) {
	if (!text) return null;
	const { about, frames, stacks } = data;
	const matches = matcherOf(
		text,
		data.names.map((name) => name.label),
	);
	const names = Uint8Array.from(data.names, ({ label }, name) =>
		Number(name !== about.rootName && matches(label)),
	);
	const matchingFrames = outline.hidden.map((hidden, frame) =>
		hidden ? 0 : names[frames.name[frame]],
	);
	const under = new Uint8Array(about.stackCount);
	for (let stack = 1; stack < under.length; stack++) {
		if (!matchingFrames[stacks.frame[stack]]) continue;
		under.fill(1, stack, stacks.end[stack]);
		stack = stacks.end[stack] - 1;
	}
	const rows = new Uint8Array(about.rowCount);
	for (let row = 0; row < rows.length; row++) {
		rows[row] = under[data.rows.stack[row]] | names[about.rootName + data.rows.group[row]];
	}
	return { names, rows };
}

/** @param {Selected} selected @param {Matches} matches */
export function matchedWidth({ size, row, widthBefore }, matches) {
	let sum = 0;
	for (let i = 0; i < size; i++)
		if (matches.rows[row[i]]) sum += widthBefore[i + 1] - widthBefore[i];
	return sum;
}
