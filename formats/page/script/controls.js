// The toolbar, and the keys that work anywhere.
import { kindCalled } from "./data.js";
import { find } from "./dom.js";
import { formatShare } from "./format.js";

/** @type {[key: string, flag: keyof State][]} */
const TOGGLES = [
	["i", "inverted"],
	["k", "hideKernel"],
	["n", "hideInlined"],
	["e", "large"],
];
/** @type {Record<string, string | undefined>} */
const FOCUS_KEYS = {
	"/": "#search",
	l: "#plot",
	g: "#flame-scroller",
	f: "#functions tr[tabindex]",
};
/** @type {(keyof State)[]} what Escape drops, one at a time */
const ESCAPES = ["search", "zoom", "chosen", "range", "window", "task"];

/** @param {string} id */
function field(id) {
	return /** @type {HTMLInputElement} */ (find(`#${id}`));
}

/** @param {KeyboardEvent} event @param {State} state @param {Update} update */
function pressAnywhere(event, state, update) {
	if (event.altKey || event.ctrlKey || event.metaKey || find("#help").hasAttribute("open")) return;
	const typing =
		event.target instanceof HTMLInputElement || event.target instanceof HTMLSelectElement;
	const button =
		TOGGLES.find(([key]) => key === event.key)?.[1] ?? { t: "theme", "?": "show-help" }[event.key];
	const target = FOCUS_KEYS[event.key];
	if (event.key === "Escape") {
		const key = ESCAPES.find((name) => state[name]);
		if (key) update({ [key]: "" });
		if (typing) find("#flame-scroller").focus();
	} else if (event.key === "Enter" && event.target === find("#search")) {
		find("#flame-scroller").focus();
	} else if (typing || !(button || target)) {
		return;
	} else if (target) {
		find(target)?.focus();
	} else if (!find(`#${button}`).hidden) {
		find(`#${button}`).click();
	}
	event.preventDefault();
}

/** @param {Data} data @param {() => State} current @param {Update} update */
export function connectControls(data, current, update) {
	const { about } = data;
	const kernel = kindCalled(data, "kernel");
	about.events.forEach((event, index) => {
		if (event.period || event.samples || index === about.event)
			field("event").append(new Option(event.name, String(index)));
	});
	field("event").hidden = field("event").children.length < 2 || Boolean(about.comparison);
	field("width").hidden = !about.comparison;
	field("hideKernel").hidden = !data.names.some((name) => name.kind === kernel);
	field("hideInlined").hidden = !data.frames.inlined.includes(1);
	for (const id of ["event", "task", "width"])
		field(id).addEventListener("change", () => update({ [id]: field(id).value }));
	for (const [, flag] of TOGGLES) {
		field(flag).addEventListener("click", () =>
			update({ [flag]: current()[flag] ? "" : "1", ...(flag === "large" ? {} : { zoom: "" }) }),
		);
	}
	field("search").addEventListener("input", () =>
		update({ search: field("search").value }, "replace"),
	);
	field("unzoom").addEventListener("click", () => update({ zoom: "" }));
	field("show-help").addEventListener("click", () =>
		/** @type {HTMLDialogElement} */ (find("#help")).showModal(),
	);
	field("theme").addEventListener("click", () => {
		const usual = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
		update({ theme: (current().theme || usual) === "dark" ? "light" : "dark" }, "replace");
	});
	addEventListener("keydown", (event) => pressAnywhere(event, current(), update));
}

/** @param {Task} all */
export function fillTaskChoice(all) {
	const options = document.createDocumentFragment();
	/** @param {Task} task @param {string} indent */
	const add = (task, indent) => {
		options.append(
			new Option(`${indent}${task.label} (${formatShare(task.weight, all.weight)})`, task.key),
		);
		for (const part of task.parts) add(part, `${indent}\u2003`);
	};
	options.append(new Option(all.label, ""));
	for (const task of all.parts) add(task, "");
	field("task").hidden = !all.parts.length;
	field("task").replaceChildren(options);
}

/** @param {State} state @param {number} event @param {Task} task */
export function showControls(state, event, task) {
	field("event").value = String(event);
	field("task").value = task.key;
	field("width").value = state.width;
	if (field("search").value !== state.search) field("search").value = state.search;
	for (const [, flag] of TOGGLES) field(flag).ariaPressed = String(Boolean(state[flag]));
	field("unzoom").hidden = !state.zoom;
	document.body.classList.toggle("large", Boolean(state.large));
	document.documentElement.dataset.theme = state.theme;
}
