// How names are searched and shortened, in the page and in the SVG.

/**
 * Plain text matches as well, since names are full of brackets and stars.
 * @param {string} text
 */
export function matcherOf(text) {
	const anyCase = text === text.toLowerCase();
	let pattern = /(?!)/;
	try {
		pattern = new RegExp(text, anyCase ? "i" : "");
	} catch {
		// Then only the plain text can match.
	}
	return (/** @type {string} */ label) =>
		pattern.test(label) || (anyCase ? label.toLowerCase() : label).includes(text);
}

/**
 * The leading namespaces and classes, each with its colons.
 * @param {string} name
 */
export function scopesOf(name) {
	return name.match(/(\w+|\(anonymous namespace\))::/gy) ?? [];
}

/**
 * Drops leading namespaces until what comes before the parameters has at most `room` letters, as
 * skip_scopes() in formats/emit/svg.c does.
 * @param {string} name
 * @param {number} room
 */
export function withoutScopes(name, room) {
	const scopes = scopesOf(name);
	const last = scopes.join("").length;
	const end = last + name.slice(last).search(/[(<]|$/);
	let start = 0;
	for (const scope of scopes) if (end - start >= room) start += scope.length;
	return name.slice(start);
}
