// Names reach the document only through these, and so only as text.

/** @param {string} selector */
export function find(selector) {
	return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/** @param {string} tag @param {string} classes @param {(string | Node)[]} children */
export function element(tag, classes, ...children) {
	const made = document.createElement(tag);
	if (classes) made.className = classes;
	made.append(...children);
	return made;
}

/** @param {string} colour */
export function swatch(colour) {
	const made = element("span", "swatch");
	made.style.background = colour;
	return made;
}

/**
 * Clears and sizes a canvas, for drawing in CSS pixels in the theme's colour and font.
 * @param {HTMLElement} target
 * @param {number} width
 * @param {number} height
 */
export function freshCanvas(target, width, height) {
	const canvas = /** @type {HTMLCanvasElement} */ (target);
	const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
	if (canvas.width !== across || canvas.height !== down)
		[canvas.width, canvas.height] = [across, down];
	canvas.style.width = `${width}px`;
	canvas.style.height = `${height}px`;
	const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	const { color: ink, fontFamily } = getComputedStyle(canvas);
	context.reset();
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = `11.5px ${fontFamily}`;
	context.textBaseline = "middle";
	context.fillStyle = context.strokeStyle = ink;
	return { context, ink };
}

/** @param {(string | Node)[]} content @param {number} x @param {number} y */
export function showTooltip(content, x, y) {
	const tooltip = find("#tooltip");
	tooltip.replaceChildren(...content);
	tooltip.hidden = false;
	const { width, height } = tooltip.getBoundingClientRect();
	const top = y + 18 + height < innerHeight ? y + 18 : y - 12 - height;
	tooltip.style.left = `${Math.max(4, Math.min(x + 12, innerWidth - width - 16))}px`;
	tooltip.style.top = `${Math.max(4, top)}px`;
}

export function hideTooltip() {
	find("#tooltip").hidden = true;
}
