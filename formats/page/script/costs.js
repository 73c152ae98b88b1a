// Self and total costs of functions, of their callers and callees, and of their lines. However often
// something recurs in a stack, it counts once.
import { nameOfStack } from "./data.js";
import { formatPlace } from "./format.js";
import { shownStack } from "./selection.js";

/** Sums subtrees by key, leaving out those inside one that the key already has. */
class Tally {
	/** @param {number} size */
	constructor(size) {
		this.sums = new Float64Array(size);
		this.countedUpTo = new Int32Array(size);
	}

	/**
	 * @param {number} key
	 * @param {number} stack
	 * @param {number} end
	 * @param {number} weight
	 */
	add(key, stack, end, weight) {
		if (stack < this.countedUpTo[key]) return;
		this.sums[key] += weight;
		this.countedUpTo[key] = end;
	}
}

/** The running sum of self costs by stack. It is large, so every `Costs` borrows the same one. */
const stackSums = { before: new Float64Array(0), owner: {} };

export class Costs {
	/**
	 * @param {Data} data
	 * @param {Selected} selected
	 * @param {Outline} outline
	 * @param {Float64Array} rowsBefore
	 */
	constructor(data, selected, outline, rowsBefore) {
		this.data = data;
		this.selected = selected;
		this.outline = outline;
		this.rowsBefore = rowsBefore;
	}

	sumsByStack() {
		const { stackCount } = this.data.about;
		const { rowsBefore, selected } = this;
		if (stackSums.owner === this) return stackSums.before;
		if (!stackSums.before.length) stackSums.before = new Float64Array(stackCount + 1);
		const before = stackSums.before.fill(0);
		for (let i = 0; i < selected.size; i++)
			before[selected.stack[i] + 1] += rowsBefore[i + 1] - rowsBefore[i];
		for (let stack = 1, sum = 0; stack <= stackCount; stack++) before[stack] = sum += before[stack];
		stackSums.owner = this;
		return before;
	}

	selfByFrame() {
		const { data, selected, outline, rowsBefore } = this;
		const self = new Float64Array(data.frames.name.length);
		for (let i = 0; i < selected.size; i++) {
			const stack = shownStack(data, outline, selected.stack[i]);
			if (stack) self[data.stacks.frame[stack]] += rowsBefore[i + 1] - rowsBefore[i];
		}
		return self;
	}

	byName() {
		const { frame, end } = this.data.stacks;
		const { name } = this.data.frames;
		const { hidden } = this.outline;
		const before = this.sumsByStack();
		const totals = new Tally(this.data.names.length);
		for (let stack = 1; stack < end.length; stack++) {
			const weight = before[end[stack]] - before[stack];
			if (!weight) stack = end[stack] - 1;
			else if (!hidden[frame[stack]]) totals.add(name[frame[stack]], stack, end[stack], weight);
		}
		const self = new Float64Array(this.data.names.length);
		this.selfByFrame().forEach((weight, index) => (self[name[index]] += weight));
		return { self, total: totals.sums };
	}

	/** @param {number} name */
	around(name) {
		const { data } = this;
		const { frame, end } = data.stacks;
		const { hidden, caller } = this.outline;
		const before = this.sumsByStack();
		const selfByFrame = this.selfByFrame();
		const own = new Uint8Array(hidden.length);
		const lineOfFrame = new Int32Array(hidden.length);
		/** @type {Map<string, {place: string, index: number, self: number}>} */
		const places = new Map();
		data.frames.name.forEach((owner, index) => {
			if (owner !== name || hidden[index]) return;
			const place = formatPlace(data, index);
			const line = places.get(place) ?? { place, index: places.size, self: 0 };
			places.set(place, line);
			line.self += selfByFrame[index];
			lineOfFrame[index] = line.index;
			own[index] = 1;
		});
		const [callers, callees, lines, itself] = [
			data.names.length,
			data.names.length,
			places.size,
			1,
		].map((size) => new Tally(size));
		for (let stack = 1; stack < end.length; stack++) {
			const above = caller[stack];
			const called = above > 0 && own[frame[above]] > 0;
			if ((!own[frame[stack]] && !called) || hidden[frame[stack]]) continue;
			const weight = before[end[stack]] - before[stack];
			if (called) callees.add(nameOfStack(data, stack), stack, end[stack], weight);
			if (!own[frame[stack]]) continue;
			if (above) callers.add(nameOfStack(data, above), stack, end[stack], weight);
			lines.add(lineOfFrame[frame[stack]], stack, end[stack], weight);
			itself.add(0, stack, end[stack], weight);
		}
		return {
			self: [...places.values()].reduce((sum, line) => sum + line.self, 0),
			total: itself.sums[0],
			callers: callers.sums,
			callees: callees.sums,
			lines: [...places.values()].map((line) => ({ ...line, total: lines.sums[line.index] })),
		};
	}
}
